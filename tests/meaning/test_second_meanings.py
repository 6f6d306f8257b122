"""Notation that looks like a slip or a product, and is neither."""

import pytest

import derive
from tests.marked import mismatches

NOTES = {
    "a formula for each of two cases": r"""
        If $s_1 \neq s_2$:

        $$U = \min(C, C + a_2 - a_1)$$ [given]

        If $s_1 = s_2$:

        $$U = \min(C, a_2 + a_1)$$ [given]
    """,
    "a score, and then its sign under the same name": r"""
        The score is $f(x) = v^T x + c$. [given]
        So $f(x) = \operatorname{sign}(2 (v^T x + c))$. [given]
    """,
    "a quantity that is normalised under the same name": r"""
        $$m_i = y_i (v x_i + c)$$

        That depends on the scale, so we normalise it.

        $$m_i = y_i (v x_i + c) / |v|$$ [given]
    """,
    "a letter that is only ever applied": r"""
        $$J = b(r), \quad r = u^2$$
        $$\frac{d}{du} b(u^2) = 2 u\, b'(u^2)$$ [ok]
        $$\frac{d^2}{du^2} b(u) = 0$$ [given]
    """,
    "second derivatives that are 0 on both sides": r"""
        $$\frac{\partial^2}{\partial u^2} c (u x) = x^2 \frac{\partial^2}{\partial u^2} c (u x)$$ [unchecked]
    """,
    "the channels that go in, beside those that come out": r"""
        $$y_{o} = \sum_{k=1}^{C_{in}} \sum_{n=1}^{C_{out}} V_{nk} x_k$$ [given]
        $$\frac{\partial y_o}{\partial x_k} = \sum_{n=1}^{C_{out}} V_{nk}$$ [ok]
    """,
    "two Jacobians have one order under a stated layout": r"""
        In numerator layout, let $a = P x$ and $b = Q a$, with $x \in \mathbb{R}^n$.
        $$\frac{\partial b}{\partial x} = \frac{\partial b}{\partial a} \frac{\partial a}{\partial x}$$ [proved]
        $$\frac{\partial b}{\partial x} = \frac{\partial a}{\partial x} \frac{\partial b}{\partial a}$$ [wrong]
    """,
    "the product rule of probability": r"""
        $$P(A, B \mid C) = P(A \mid B, C) P(B \mid C)$$ [proved]
        $$P(A \mid B) = \frac{P(B \mid A) P(A)}{P(B)}$$ [proved]
        $$P(A, B) = P(A \mid B) P(A)$$ [unchecked]
    """,
    "a loss at each step's own values": r"""
        $$s_t = f(x_t, s_{t-1}, u), \quad o_t = g(s_t, v)$$
        $$\frac{\partial l(y_t, o_t)}{\partial u} = \frac{\partial l(y_t, o_t)}{\partial o_t} \frac{\partial g(s_t, v)}{\partial s_t} \frac{\partial s_t}{\partial u}$$ [ok]
        $$\frac{\partial s_t}{\partial u} = \frac{\partial f(x_t, s_{t-1}, u)}{\partial u} + \frac{\partial f(x_t, s_{t-1}, u)}{\partial s_{t-1}} \frac{\partial s_{t-1}}{\partial u}$$ [ok]
    """,
    "a constraint is no formula for its function": r"""
        $$\min_x f(x) \text{ s.t. } h_j(x) = 0$$
        So $h_j(0) = 0$. [unchecked]
    """,
    "words between two rows": r"""
        \begin{align*}
        F &= (a + b)^2 [given]
        \shortintertext{Expand, with $b$ last.}
        &= a^2 + 2 a b + b^2 \\ [proved]
        &= \qty(a^2 + b^2) [wrong]
        \end{align*}
    """,
}


@pytest.mark.parametrize("notes", NOTES.values(), ids=NOTES)
def test_second_meanings(notes):
    assert not mismatches(notes)


def test_a_sum_restricted_by_whole_vectors_is_refused_clearly():
    *_, last = derive.check(
        r"""Let $a_i \in \mathbb{R}^d$.
$$\sum_{i, a_i \ge 0} a_i^T x = \sum_i a_i^T x$$"""
    )
    assert last.verdict == "unchecked"
    assert "compares whole arrays" in last.reason
