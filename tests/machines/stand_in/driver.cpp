// A stand-in for libcuda, which takes every liberty that NVIDIA's documents allow the driver and
// aborts on misuse. Work on a stream happens only when something waits for it. Kernels do not run.
//
// STAND_IN_GPUS, _ARCH, _VERSION, _MEMORY (bytes), _POOLS and _WATCHDOG describe the machine.
// STAND_IN_cuSomething=N makes that function return N.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace {

struct Context { int retained; };
struct Stream { Context* context; std::deque<std::function<void()>> queue; size_t done; };
struct Event { Context* context; Stream* stream; size_t position; };
struct Pool { Context* context; size_t cached; };
struct Block { Context* context; size_t bytes; Pool* pool; };
struct PoolProperties { int type, handles, location_type, location; char zeros[72]; };

std::mutex mutex;
Context contexts[8];
thread_local Context* current;
std::map<uintptr_t, Block> blocks;
std::map<std::string, long> calls;
size_t used;

long setting(const std::string& name, long otherwise) {
  const char* text = getenv(("STAND_IN_" + name).c_str());
  return text ? atol(text) : otherwise;
}

void require(bool holds, const char* misuse) {
  if (holds) return;
  fprintf(stderr, "misuse of the driver: %s\n", misuse);
  abort();
}

void require_current(Context* owner) {
  require(current && current->retained, "no context is current");
  require(current == owner, "another context is current");
}

void* within(uintptr_t address, size_t bytes, Context* context) {
  auto after = blocks.upper_bound(address);
  require(after != blocks.begin(), "not device memory");
  auto& [start, block] = *--after;
  require(address + bytes <= start + block.bytes && block.context == context, "not this GPU's memory");
  return (void*)address;
}

int enqueue(Stream* stream, std::function<void()> work) {
  require_current(stream->context);
  stream->queue.push_back(work);
  return 0;
}

void run_to(Stream* stream, size_t position) {
  for (; stream->done < position; stream->done++) {
    stream->queue.front()();
    stream->queue.pop_front();
  }
}

size_t end_of(Stream* stream) { return stream->done + stream->queue.size(); }

int allocate(uintptr_t* address, size_t bytes, Pool* pool) {
  require_current(pool ? pool->context : current);
  if (bytes > setting("MEMORY", 80l << 30) - used) return 2;
  used += bytes;
  *address = (uintptr_t)aligned_alloc(256, (bytes + 255) / 256 * 256);
  blocks[*address] = {current, bytes, pool};
  return 0;
}

// A pool keeps what is freed until it is trimmed.
void release(uintptr_t address) {
  require(blocks.count(address), "freed twice");
  Block block = blocks[address];
  if (block.pool) block.pool->cached += block.bytes; else used -= block.bytes;
  blocks.erase(address);
  free((void*)address);
}

}  // namespace

#define ENTER                                         \
  std::lock_guard<std::mutex> guard(mutex);           \
  calls[__func__]++, calls["all"]++;                  \
  if (int status = setting(__func__, 0)) return status

extern "C" {

long stand_in_calls(const char* name) {
  std::lock_guard<std::mutex> guard(mutex);
  return calls[name];
}

int cuInit(unsigned) { ENTER; return 0; }

// A real NVRTC asks for this, to reach a cache in the driver, and does without.
int cuGetExportTable(const void** table, const void*) { *table = nullptr; return 1; }

int cuGetErrorName(int code, const char** text) {
  *text = code == 226 ? "CUDA_ERROR_CONTAINED" : code == 702 ? "CUDA_ERROR_LAUNCH_TIMEOUT" : nullptr;
  return !*text;
}
int cuGetErrorString(int code, const char** text) {
  *text = code == 226 || code == 702 ? "some words" : nullptr;
  return !*text;
}

int cuDriverGetVersion(int* version) { ENTER; *version = setting("VERSION", 13000); return 0; }
int cuDeviceGetCount(int* count) { ENTER; *count = setting("GPUS", 1); return 0; }
int cuDeviceGet(int* device, int ordinal) { ENTER; *device = ordinal; return 0; }
int cuDeviceGetName(char* name, int len, int) { ENTER; snprintf(name, len, "Stand-in"); return 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { ENTER; *bytes = setting("MEMORY", 80l << 30); return 0; }
int cuDeviceGetAttribute(int* value, int which, int) {
  ENTER;
  long arch = setting("ARCH", 90);
  std::map<int, long> known = {
      {1, 1024}, {10, 32}, {16, 100}, {17, setting("WATCHDOG", 0)}, {38, 1 << 20}, {39, 2048},
      {75, arch / 10}, {76, arch % 10}, {115, setting("POOLS", 1)},
      // Shared memory: for a block, for a multiprocessor, and the most that a block can ask for.
      {8, 48 << 10}, {81, 228 << 10}, {97, 227 << 10}};
  require(known.count(which), "an attribute that the stand-in lacks");
  *value = known[which];
  return 0;
}

int cuDevicePrimaryCtxRetain(Context** context, int device) {
  ENTER;
  (*context = &contexts[device])->retained++;
  return 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) {
  ENTER;
  require(contexts[device].retained-- > 0, "a context was released too often");
  return 0;
}
int cuCtxGetCurrent(Context** context) { ENTER; *context = current; return 0; }
int cuCtxSetCurrent(Context* context) { ENTER; current = context; return 0; }

int cuStreamCreate(Stream** stream, unsigned) {
  ENTER;
  require_current(current);
  *stream = new Stream{current, {}, 0};
  return 0;
}
int cuStreamSynchronize(Stream* stream) {
  ENTER;
  require_current(stream->context);
  run_to(stream, end_of(stream));
  return 0;
}
int cuStreamQuery(Stream* stream) {
  ENTER;
  require_current(stream->context);
  return stream->queue.empty() ? 0 : 600;
}
int cuStreamDestroy_v2(Stream* stream) {
  ENTER;
  require_current(stream->context);
  run_to(stream, end_of(stream));
  return 0;
}

int cuEventCreate(Event** event, unsigned) {
  ENTER;
  require_current(current);
  *event = new Event{current, nullptr, 0};
  return 0;
}
int cuEventRecord(Event* event, Stream* stream) {
  ENTER;
  require_current(event->context), require_current(stream->context);
  *event = {current, stream, end_of(stream)};
  return 0;
}
int cuEventSynchronize(Event* event) {
  ENTER;
  if (event->stream) run_to(event->stream, event->position);
  return 0;
}

int cuMemPoolCreate(Pool** pool, const PoolProperties* asked) {
  ENTER;
  PoolProperties expected = {1, 0, 1, asked->location, {}};
  require(setting("POOLS", 1) && !memcmp(asked, &expected, sizeof expected), "a pool that cannot be made");
  *pool = new Pool{&contexts[asked->location], 0};
  return 0;
}
int cuMemPoolDestroy(Pool* pool) { ENTER; pool->context = nullptr; return 0; }
int cuMemPoolSetAttribute(Pool*, int which, uint64_t*) { ENTER; return which != 4; }
int cuMemPoolTrimTo(Pool* pool, size_t) { ENTER; used -= pool->cached; pool->cached = 0; return 0; }
int cuMemAllocFromPoolAsync(uintptr_t* address, size_t bytes, Pool* pool, Stream* stream) {
  ENTER;
  require_current(stream->context);
  return allocate(address, bytes, pool);
}
int cuMemFreeAsync(uintptr_t address, Stream* stream) {
  ENTER;
  return enqueue(stream, [=] { release(address); });
}
int cuMemAlloc_v2(uintptr_t* address, size_t bytes) { ENTER; return allocate(address, bytes, nullptr); }
int cuMemFree_v2(uintptr_t address) {
  ENTER;
  require_current(current);
  release(address);
  return 0;
}
int cuMemHostAlloc(void** memory, size_t bytes, unsigned) {
  ENTER;
  require_current(current);
  *memory = memset(malloc(bytes), 0xcd, bytes);
  return 0;
}

int cuMemcpyHtoDAsync_v2(uintptr_t to, const char* from, size_t bytes, Stream* stream) {
  ENTER;
  return enqueue(stream, [=, then = std::string(from, bytes)] {
    require(!memcmp(from, then.data(), bytes), "the source of a copy changed before it was read");
    memcpy(within(to, bytes, stream->context), from, bytes);
  });
}
int cuMemcpyDtoHAsync_v2(void* to, uintptr_t from, size_t bytes, Stream* stream) {
  ENTER;
  return enqueue(stream, [=] { memcpy(to, within(from, bytes, stream->context), bytes); });
}
int cuMemcpyDtoDAsync_v2(uintptr_t to, uintptr_t from, size_t bytes, Stream* stream) {
  ENTER;
  Context* context = stream->context;
  return enqueue(stream, [=] { memcpy(within(to, bytes, context), within(from, bytes, context), bytes); });
}
int cuMemsetD8Async(uintptr_t at, unsigned char value, size_t bytes, Stream* stream) {
  ENTER;
  return enqueue(stream, [=] { memset(within(at, bytes, stream->context), value, bytes); });
}

// It takes the text of the stand-in NVRTC, and the PTX of a real one. Modules and functions are
// known by their context.
int cuModuleLoadData(Context** module, const char* image) {
  ENTER;
  require_current(current);
  *module = current;
  long arch = setting("ARCH", 90);
  if (!strncmp(image, "cubin sm_", 9)) return atol(image + 9) == arch ? 0 : 209;
  const char* target = strstr(image, ".target sm_");
  return target && atol(target + 11) <= arch ? 0 : 218;
}
int cuModuleGetFunction(Context** function, Context* module, const char*) {
  ENTER;
  require_current(*function = module);
  return 0;
}
int cuFuncGetAttribute(int* value, int, Context* function) {
  ENTER;
  require_current(function);
  *value = 32;
  return 0;
}
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* count, Context* function, int threads, size_t) {
  ENTER;
  require_current(function);
  *count = 2048 / threads;
  return 0;
}
int cuLaunchCooperativeKernel(Context* function, unsigned blocks, unsigned, unsigned, unsigned threads,
                              unsigned, unsigned, unsigned, Stream* stream, void** parameters) {
  ENTER;
  require_current(function);
  require(blocks > 0 && threads > 0 && threads <= 1024, "a grid that cannot run");
  require(parameters && parameters[0], "malformed parameters");
  return enqueue(stream, [] {});
}

int cuLaunchKernel(Context* function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned,
                   unsigned, unsigned, Stream* stream, void** parameters, void** extra) {
  ENTER;
  require_current(function);
  require(blocks > 0 && threads > 0 && threads <= 1024, "a grid that cannot run");
  require(!parameters && extra[0] == (void*)1 && extra[2] == (void*)2 && !extra[4], "malformed parameters");
  return enqueue(stream, [] {});
}
}
