import numpy as np
import pytest

from asdcli.classifiers.kernel import solving


def problem(count=300):
    """A few strong components over a flat rest, as connectivity has."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((count, 2000)) * (1 + 30 / np.arange(1, 2001))
    kernel = (rows @ rows.T / np.square(rows).sum(axis=1).mean()).astype(np.float32)
    return kernel, np.column_stack([rng.choice([-1.0, 1.0], count), np.ones(count)])


@pytest.mark.parametrize(
    ("alpha", "subjects_per_product", "fewest_products", "is_factorized"),
    [(0.1, 20, 60, True), (0.1, 1, 60, False), (0.1, 50, 1, True), (1e-4, 1, 60, True)],
    ids=["small", "large", "unconverged", "weak penalty"],
)
def test_every_way_gives_the_exact_solution(
    monkeypatch, alpha, subjects_per_product, fewest_products, is_factorized
):
    calls, factorize = [], solving.cho_factor
    monkeypatch.setattr(
        solving, "cho_factor", lambda *a, **k: calls.append(1) or factorize(*a, **k)
    )
    monkeypatch.setattr(solving, "SUBJECTS_PER_PRODUCT", subjects_per_product)
    monkeypatch.setattr(solving, "FEWEST_PRODUCTS", fewest_products)
    kernel, columns = problem()
    exact = np.linalg.solve(kernel.astype(float) + alpha * np.eye(len(kernel)), columns)
    found = solving.penalized_solve(kernel, alpha, columns)
    np.testing.assert_allclose(found, exact, atol=2e-5 * np.abs(exact).max(), rtol=0)
    assert bool(calls) == is_factorized
    np.testing.assert_array_equal(kernel, problem()[0])
