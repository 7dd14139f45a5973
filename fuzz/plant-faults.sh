#!/usr/bin/env bash
# Shows that the fuzzer can fail. A wrapper around the C++ compiler plants one fault at a time in
# the source that the back end generates, and the fuzzer must report a mismatch for each.
#
# Usage: fuzz/plant-faults.sh path/to/offload-fuzz
set -euo pipefail

fuzzer=${1:?usage: $0 path/to/offload-fuzz}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cat >"$work/c++" <<'WRAPPER'
#!/usr/bin/env bash
for argument; do
  if [[ $argument == *.cpp ]]; then sed -i -e "$FAULT" "$argument"; fi
done
exec c++ "$@"
WRAPPER
chmod +x "$work/c++"

# Prints how many functions differ once the sed script has edited each kernel.
mismatches() {
  FAULT=$1 CXX="$work/c++" OFFLOAD_DEVICE=emu OFFLOAD_CACHE_DIR=$(mktemp -d "$work/cache.XXXX") \
    "$fuzzer" >"$work/report" || true
  if ! grep -q 'functions agree' "$work/report" || grep -q 'rejected a generated' "$work/report"; then
    echo "the fuzzer did not run its kernels:" >&2
    tail "$work/report" >&2
    exit 2
  fi
  grep -c '^fn ' "$work/report" || true
}

control=$(mismatches '')
if ((control > 0)); then
  echo "$control functions differ with no fault planted" >&2
  exit 2
fi

missed=0
plant() {
  count=$(mismatches "$2")
  echo "$1: $count functions differ"
  if ((count == 0)); then missed=1; fi
}

plant 'NaN casts to 1' 's/if (x != x) return 0;/if (x != x) return 1;/'
plant 'a signed right shift is logical' 's/return a >> (u32(n)/return Bits<T>(a) >> (u32(n)/'
plant 'round sends ties to even' 's/MATH_1(round, round)/MATH_1(round, rint)/'
plant 'mul_add rounds twice' 's/return MATH(fmaf\?)(x, y, z);/return x * y + z;/'
plant 'subtraction is never checked' 's/Sub::fits(/true || &/g'
plant 'a panic shows the wrong number' 's/\(args.Fault).at\[u64([23]ull)\] = \)/\11 + /g'
exit $missed
