import copy
import functools
import pickle

import simmel
from simmel.core.pickling import Picklable


@functools.cache
def shared_by_all():
    return 0


class Holder(Picklable):
    def __init__(self, scale, inner=None):
        self.scaled, self.inner, self.shared = lambda x: scale * x, inner, shared_by_all
        self.remembered = functools.lru_cache(7)(self.twice)

    def twice(self, x):
        return self.scaled(self.scaled(x))


def test_closures_caches_and_cycles_survive():
    holder = Holder(2, Holder(3))
    holder.inner.inner = holder
    restored = pickle.loads(pickle.dumps(holder))
    assert (restored.remembered(1), restored.inner.remembered(1)) == (4, 9)
    assert restored.inner.inner is restored.remembered.__wrapped__.__self__ is restored
    assert restored.remembered.cache_info().maxsize == 7 and restored.shared is shared_by_all
    assert copy.copy(holder).inner is holder.inner


def test_an_answer_that_holds_a_program_can_leave_its_process():
    answer = simmel.predict(simmel.load(lambda world: world.flip("heads", 0.25)))
    assert pickle.loads(pickle.dumps(answer)).to_dict() == answer.to_dict()
