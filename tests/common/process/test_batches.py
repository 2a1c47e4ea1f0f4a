import itertools
import queue
import time

import pytest

from platecount_common.process.batches import in_order


def test_results_keep_the_input_order():
    def slower_first(number):
        time.sleep(0.01 * (5 - number))
        return number

    assert list(in_order(slower_first, range(5), 3)) == [0, 1, 2, 3, 4]


def test_answers_a_sender_that_waits_for_each_answer():
    inbox = queue.Queue()
    results = in_order(str, iter(inbox.get, None), 2)
    for number in range(3):
        inbox.put(number)
        assert next(results) == str(number)
    inbox.put(None)


def test_reads_only_a_little_ahead_and_passes_on_errors():
    endless = itertools.count(-3)
    with pytest.raises(ZeroDivisionError):
        list(in_order(lambda number: 1 / number, endless, 2))
    assert next(endless) < 10
