// A stand-in for NVRTC, whose output only names its target. MAJOR, MINOR and ARCHS are defined when
// it is built. STAND_IN_NVRTC_STATUS=N makes compiling fail with N.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int archs[] = {ARCHS};

struct Program { char cubin[32], ptx[32], log[32]; };

extern "C" {

int nvrtcVersion(int* major, int* minor) { *major = MAJOR, *minor = MINOR; return 0; }
int nvrtcGetNumSupportedArchs(int* count) { *count = sizeof archs / sizeof *archs; return 0; }
int nvrtcGetSupportedArchs(int* list) { memcpy(list, archs, sizeof archs); return 0; }

int nvrtcCreateProgram(Program** program, const char*, const char*, int, void*, void*) {
  *program = (Program*)calloc(1, sizeof(Program));
  return 0;
}
int nvrtcDestroyProgram(Program** program) { free(*program); return 0; }

int nvrtcCompileProgram(Program* program, int count, const char** options) {
  strcpy(program->log, "the stand-in's log");
  if (const char* status = getenv("STAND_IN_NVRTC_STATUS")) return atoi(status);
  int arch = 0;
  for (int i = 0; i < count; i++) {
    // As in NVRTC, a virtual architecture gives no cubin.
    if (sscanf(options[i], "--gpu-architecture=sm_%d", &arch)) sprintf(program->cubin, "cubin sm_%d", arch);
    sscanf(options[i], "--gpu-architecture=compute_%d", &arch);
  }
  sprintf(program->ptx, ".target sm_%d", arch);
  for (int known : archs) if (known == arch) return 0;
  return 5;
}

#define GETTER(name, field)                                                                     \
  int name##Size(Program* program, size_t* size) { *size = strlen(program->field) + 1; return 0; } \
  int name(Program* program, char* text) { strcpy(text, program->field); return 0; }

GETTER(nvrtcGetCUBIN, cubin)
GETTER(nvrtcGetPTX, ptx)
GETTER(nvrtcGetProgramLog, log)
}
