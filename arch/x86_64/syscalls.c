/* The system calls whose form is particular to x86-64. */
#include "arch/arch.h"

#include <asm/prctl.h>
#include <sys/syscall.h>

CloneArguments arch_clone_arguments(const uint64_t arguments[6])
{
    return (CloneArguments){arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]};
}

MailboxCall arch_clone_call(uint64_t flags)
{
    return (MailboxCall){.number = SYS_clone, .arguments = {flags}};
}

/* Translated code indexes its tables through gs, which spares it a register. */
bool arch_window_setup_call(MailboxCall *call)
{
    *call = (MailboxCall){.number = SYS_arch_prctl, .arguments = {ARCH_SET_GS, ARCH_WINDOW}};
    return true;
}

bool arch_set_tls_call(uint64_t tls, MailboxCall *call)
{
    *call = (MailboxCall){.number = SYS_arch_prctl, .arguments = {ARCH_SET_FS, tls}};
    return true;
}

TlsRequest arch_tls_request(uint64_t code)
{
    if (code == ARCH_SET_FS)
        return TLS_SET;
    if (code == ARCH_GET_FS)
        return TLS_GET;
    return code == ARCH_GET_GS ? TLS_GET_UNUSED : TLS_UNSUPPORTED;
}
