/* HotSpot's frames on AArch64 end with the caller's x29 and the return address. */
#include "arch/common/frames.h"

const FrameLayout frame_layout = {.return_slot = -1,
                                  .method_slots = {METHOD_SLOT, METHOD_SLOT},
                                  .bytecode_slots = {-9, -11},
                                  .wrapper_slot = -10,
                                  .stub_return_slot = -1,
                                  .method_register = 12};
