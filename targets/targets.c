/* Every target. All are in every build, so any machine can print any target's code. */
#include "core/target/target.h"

extern const target_family x86_64_family, aarch64_family, arm_family;

const target_family *const target_families[] = {
    &x86_64_family,
    &aarch64_family,
    &arm_family,
    NULL,
};
