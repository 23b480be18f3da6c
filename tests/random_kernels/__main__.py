import sys

import motif

from .compare import differences

first, count = int(sys.argv[1]), int(sys.argv[2])
devices = [motif.device(name) for name in sys.argv[3:] or ["check", "cpu", "vulkan"]]
failed = 0
for seed in range(first, first + count):
    try:
        found = differences(seed, devices)
    except Exception as error:
        found = [f"seed {seed}: {type(error).__name__}: {str(error)[:300]}"]
    failed += bool(found)
    for line in found[:4]:
        print(line, flush=True)
print(f"{count} kernels from seed {first}: {failed} failed")
sys.exit(bool(failed))
