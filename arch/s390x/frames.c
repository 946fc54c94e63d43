/* HotSpot's frames on s390x are chained, though the ABI's are not. */
#include "arch/common/frames.h"

const FrameLayout frame_layout = {.is_chained = FRAMES_ARE_CHAINED,
                                  .return_slot = 1,
                                  .method_slots = {METHOD_SLOT + 1, METHOD_SLOT},
                                  .bytecode_slots = {-8, -8},
                                  .wrapper_slot = -4,
                                  .stub_return_slot = 10,
                                  .method_register = 9};
