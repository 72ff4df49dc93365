# shellcheck shell=bash
# The processors that IR is tested for.

# processor_models ARCHITECTURE: what qemu is to emulate.
processor_models() {
    case ${QEMU_CPU:-$1} in
    arm64) echo cortex-a72 ;;
    armhf) echo cortex-a15 cortex-a9,neon=off cortex-r5f ;;
    armel) echo arm946 arm926 cortex-a9,vfp=off,neon=off cortex-a15 ;;
    *) echo "$QEMU_CPU" ;;
    esac
}

# A line for each target and set of hidden features that gives other code.
feature_levels() {
    cat <<'LEVELS'
x86_64 -avx2,-bmi2
x86_64 -avx,-avx2,-bmi1,-bmi2,-lzcnt
aarch64
aarch64 -neon
arm
arm -neon,-d32,-divide
arm -hardfloat
arm -v6,-movw,-divide,-vfp,-vfp3,-d32,-neon,-hardfloat
LEVELS
}
