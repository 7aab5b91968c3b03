import pytest
import torch
from torch.nn.functional import mse_loss

from training.fitting.lanes import mean_loss_in_lanes


@pytest.fixture(params=[1, 2, 5])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


def test_the_loss_and_its_gradients_are_those_of_the_whole_batch(threads):
    network, batch = torch.nn.Linear(3, 2), (torch.randn(11, 3), torch.randn(11, 2))

    def loss(inputs, wanted):
        return mse_loss(network(inputs), wanted)

    def with_gradients(value):
        return value, torch.autograd.grad(value / 4, list(network.parameters()))

    in_lanes = with_gradients(mean_loss_in_lanes(loss, network, *batch))
    torch.testing.assert_close(in_lanes, with_gradients(loss(*batch)))
    assert torch.get_num_threads() == threads
