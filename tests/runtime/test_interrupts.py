"""Ctrl-C as Numba passes it on."""

import pytest

from bayescout import Run


def test_an_interrupt_inside_a_system_error_is_a_stop():
    with Run().until_stopped() as ending:
        raise SystemError from KeyboardInterrupt()
    assert ending.stopped == "interrupted" and ending.is_abrupt


def test_any_other_system_error_is_raised():
    with pytest.raises(SystemError), Run().until_stopped():
        raise SystemError from ValueError()
