def private_megabytes(stack, part):
    """Of a process and its children.

    Mapped files are left out: the kernel drops their idle pages, which could hide a leak.
    """
    usage = [each.memory_info() for each in stack.family(part)]
    return sum(each.rss - each.shared for each in usage) / 1e6
