/* HotSpot's frames on POWER are chained, as the ABI's are. */
#include "arch/common/frames.h"

const FrameLayout frame_layout = {.is_chained = FRAMES_ARE_CHAINED,
                                  .return_slot = 2,
                                  .method_slots = {METHOD_SLOT + 1, METHOD_SLOT},
                                  .bytecode_slots = {-8, -8},
                                  .wrapper_slot = -40,
                                  .stub_return_slot = 2,
                                  .method_register = 19};
