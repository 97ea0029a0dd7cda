"""A small sample of what scripts/advice/starts.py checks."""

from random import Random

from tests.analysis.advice.starting import RealJvm
from tests.jvms import each_family


@each_family
def test_a_real_jvm_starts_with_just_the_options_that_the_constraints_accept(java):
    jvm = RealJvm(java)
    assert list(jvm.constraints(Random(1), 16)) == []
    assert jvm.refusals == 8


@each_family
def test_a_real_jvm_starts_with_the_edited_options(java):
    assert list(RealJvm(java).edits(Random(1), 10)) == []
