"""A seccomp filter for the system calls that namespaces and limits do not contain."""

import errno
import platform
import struct

from morphset.support.errors import MorphsetError

# Numbers on x86-64 and on ARM64.
_REFUSED = {
    # The kernel's keyrings outlive a sandbox, so they could carry state to the next attempt.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # These hold memory that belongs to no process, so the memory limit would miss it.
    "shmget": (29, 194),
    "msgget": (68, 186),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    # By these, a copy of a loaded detector could leave something for the next.
    "semget": (64, 190),
    "mq_open": (240, 180),
    "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438),
    "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    # A filter cannot read its flags. The C library then falls back on clone.
    "clone3": (435, 435),
    # No detector needs these, and they are the usual ways into the kernel.
    "ptrace": (101, 117),
    "perf_event_open": (298, 241),
    "bpf": (321, 280),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
}
_SOCKET = (41, 198)
_CLONE = (56, 220)
_UNSHARE = (272, 97)
_NEW_USER_NAMESPACE = 0x10000000
_MACHINES = ("x86_64", "aarch64")
_ARCHITECTURES = (0xC000003E, 0xC00000B7)
_AF_VSOCK = 40  # reaches a virtual machine's host, whatever the network namespace
_FIRST_X32_CALL = 0x40000000

_LOAD = 0x20
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_IF_ANY_BIT = 0x45
_RETURN = 0x06
_NUMBER_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_FIRST_ARGUMENT_OFFSET = 16


def seccomp_filter() -> bytes:
    """Classic BPF, as bubblewrap's --seccomp reads it. A refused call fails as if the kernel lacked it."""
    if platform.machine() not in _MACHINES:
        raise MorphsetError(f"The sandbox runs on x86-64 and ARM64, not on {platform.machine()}.")
    column = _MACHINES.index(platform.machine())
    refuse = _instruction(_RETURN, 0x00050000 | errno.ENOSYS)
    allow = _instruction(_RETURN, 0x7FFF0000)
    program = [
        _instruction(_LOAD, _ARCHITECTURE_OFFSET),
        _instruction(_IF_EQUAL, _ARCHITECTURES[column], skip_if_true=1),
        refuse,
        _instruction(_LOAD, _NUMBER_OFFSET),
        _instruction(_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_false=1),
        refuse,
    ]
    for numbers in _REFUSED.values():
        program += [_instruction(_IF_EQUAL, numbers[column], skip_if_false=1), refuse]
    by_first_argument = [
        (_SOCKET, _IF_EQUAL, _AF_VSOCK),
        (_CLONE, _IF_ANY_BIT, _NEW_USER_NAMESPACE),
        (_UNSHARE, _IF_ANY_BIT, _NEW_USER_NAMESPACE),
    ]
    for numbers, test, value in by_first_argument:
        program += [
            _instruction(_IF_EQUAL, numbers[column], skip_if_false=4),
            _instruction(_LOAD, _FIRST_ARGUMENT_OFFSET),
            _instruction(test, value, skip_if_false=1),
            refuse,
            allow,
        ]
    return b"".join([*program, allow])


def _instruction(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
