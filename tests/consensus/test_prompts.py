import numpy as np

from consensus.prompts import visual_prompt


def test_the_class_is_untouched_and_the_rest_is_blurred_and_darkened():
    image = np.random.default_rng(0).integers(0, 256, (200, 200, 3), dtype=np.uint8)
    mask = np.zeros((200, 200), np.uint8)
    mask[:50], mask[50:100] = 1, 2
    prompt = visual_prompt(image, mask, 2)
    assert np.array_equal(prompt[mask == 2], image[mask == 2])
    assert abs(prompt[mask != 2].mean() / image[mask != 2].mean() - 0.25) < 0.01
    assert prompt[mask != 2].std() < 0.25 * image.std() / 4
