"""A step is read again with only what it needs. Each right step stands beside a wrong one."""

import pytest

from tests.marked import mismatches

NOTES = {
    "a sum over the examples that names no index": r"""
        $$s = \sum_j v_j x_j + c, \quad o = \tanh(s)$$
        $$C = \frac{1}{2n} \sum_x (o - y)^2$$ [given]
        $$\frac{\partial C}{\partial c} = \frac{1}{n} \sum_x (o - y) (1 - o^2)$$ [proved]
        $$\frac{\partial C}{\partial c} = \frac{1}{n} \sum_x (o + y) (1 - o^2)$$ [wrong]
    """,
    "cross-entropy by name, with the labels first or last": r"""
        $$q = \operatorname{softmax}(s), \quad J = \operatorname{CE}(y, q), \quad K = \operatorname{CE}(q, y)$$
        $$\frac{\partial J}{\partial s} = q - y$$ [ok]
        $$\frac{\partial K}{\partial s} = q - y$$ [ok]
        $$\frac{\partial J}{\partial s} = y - q$$ [wrong]
    """,
    "a probability with indices, defined on the right": r"""
        $$\frac{e^{s_{ik}}}{\sum_{c=1}^C e^{s_{ic}}} = p(t_i = k \mid x_i)$$
        $$\sum_{k=1}^C p(t_i = k \mid x_i) \, 2 = 1 + 1$$
        $$\frac{\partial \log p(t_i = k \mid x_i)}{\partial s_{ik}} = 1 - p(t_i = k \mid x_i)$$ [ok]
        $$\frac{\partial \log p(t_i = k \mid x_i)}{\partial s_{ik}} = 1 - p(t_k = i \mid x_i)$$ [unchecked]
    """,
    "an activation with the index of its unit": r"""
        $$u_m = \sum_i v_{im} x_i, \quad o_m = f_m(u_m), \quad E = \frac12 \sum_j (o_j - t_j)^2$$
        $$\frac{\partial E}{\partial v_{im}} = (o_m - t_m) f_m'(u_m) x_i$$ [ok]
        $$\frac{\partial E}{\partial v_{im}} = (o_m - t_m) f_m(u_m) x_i$$ [unchecked]
    """,
    "an undefined loss at each step of time": r"""
        $$o_t = V^\top h_t, \quad L = \sum_{t=1}^T \ell(o_t, y_t)$$
        $$\frac{\partial L}{\partial o_t} = \frac{\partial \ell(o_t, y_t)}{\partial o_t}$$ [ok]
        $$\frac{\partial L}{\partial o_t} = \frac1T \frac{\partial \ell(o_t, y_t)}{\partial o_t}$$ [wrong]
    """,
    "the chain rule among quantities without formulas": r"""
        $$\frac{\partial c}{\partial r} = \frac{\partial c}{\partial u} \frac{\partial u}{\partial r} + \frac{\partial c}{\partial v} \frac{\partial v}{\partial r}$$ [ok]
        $$\frac{\partial c}{\partial r} = \frac{\partial c}{\partial u} \frac{\partial u}{\partial r}$$ [unchecked]
    """,
    "an entry without a formula may depend on any other": r"""
        $$\frac{\partial c}{\partial s_i} = \sum_k \frac{\partial c}{\partial q_k} \frac{\partial q_k}{\partial s_i}$$ [ok]
        $$\frac{\partial c}{\partial s_i} = \frac{\partial c}{\partial q_i} \frac{\partial q_i}{\partial s_i}$$ [unchecked]
    """,
    "a path is not overlooked because no derivative names it": r"""
        $$u = r^2, \quad v = \sin r$$
        $$\frac{\partial c}{\partial r} = \frac{\partial c}{\partial u} \frac{\partial u}{\partial r}$$ [unchecked]
    """,
    "a formula that is not read still shows its paths": r"""
        $$m = \operatorname{median}(r, u), \quad u = r^2$$
        $$\frac{\partial m}{\partial r} = \frac{\partial m}{\partial u} \, 2 r$$ [unchecked]
    """,
    "an equation of two columns defines each entry": r"""
        $$\begin{bmatrix} o_1 \\ o_2 \end{bmatrix} = \begin{bmatrix} k_1 x_1 + k_2 x_2 \\ k_1 x_2 + k_2 x_3 \end{bmatrix}$$
        $$\frac{\partial c}{\partial x_2} = \frac{\partial c}{\partial o_1} k_2 + \frac{\partial c}{\partial o_2} k_1$$ [ok]
        $$\frac{\partial c}{\partial k_1} = \frac{\partial c}{\partial o_1} x_1$$ [unchecked]
    """,
    "short forms of gradients": r"""
        $$o = V x + c$$
        $$\nabla V = \nabla o \, x^\top$$ [ok]
        $$\frac{\partial L}{\partial x} = V^\top \delta o$$ [ok]
        $$\nabla c = -\nabla o$$ [unchecked]
    """,
    "a nabla takes the variable of the one before": r"""
        $$Q(\beta) = (X \beta - t)^\top (X \beta - t)$$
        $$\nabla Q(\beta) = \nabla (X \beta - t)^\top (X \beta - t)$$ [proved]
        $$= 2 X^\top (X \beta - t)$$ [proved]
        $$= X^\top (X \beta - t)$$ [wrong]
        $$\nabla (t^\top X \beta) = X^\top t$$ [unchecked]
    """,
    "a derivative by an expression": r"""
        $$\frac{d \sin(1 + x^3)}{dx} = \frac{d \sin(1 + x^3)}{d (1 + x^3)} \cdot 3 x^2$$ [proved]
        $$\frac{d \sin(1 + x^3)}{dx} = \frac{d \sin(1 + x^3)}{d (1 + x^3)} \cdot 2 x^2$$ [unchecked]
    """,
    "the slope of an activation without its argument": r"""
        $$s = v x$$
        $$\frac{\partial \sigma}{\partial s} = \sigma(s) (1 - \sigma(s))$$ [proved]
        $$\frac{\partial \sigma}{\partial s} = \sigma(s) (1 + \sigma(s))$$ [unchecked]
    """,
    "the arguments of a function show its paths": r"""
        Let $c(u, t)$ be smooth.
        $$\frac{d c}{d t} = \frac{\partial c}{\partial u} \frac{d u}{d t}$$ [unchecked]
    """,
    "a forward pass in another section shows its paths": r"""
        $$u = r^2, \quad v = \sin r$$
        # Backward
        $$\frac{\partial c}{\partial r} = \frac{\partial c}{\partial u} \frac{\partial u}{\partial r}$$ [unchecked]
    """,
    "a mean that only words define varies with its data": r"""
        $$\hat x = \frac{x - \mu}{s}$$
        $$\nabla x = \frac{\nabla \hat x}{s}$$ [unchecked]
    """,
    "an undefined probability is no constant": r"""
        $$p(t = 1 \mid x) = \sigma(v x), \quad J = \log p(t_i = 1 \mid x_i) + \log p(t_i = 0 \mid x_i) + v$$
        $$\frac{\partial J}{\partial v} = 1$$ [unchecked]
    """,
    "what is left outside an expression varies with it": r"""
        $$\frac{d (x^4 + 3 x^2)}{d (x^2)} = 3$$ [unchecked]
    """,
    "the order of arguments counts": r"""
        $$k(u, v; s) = s u v^2$$
        $$\frac{\partial k(v, u)}{\partial (u + s)} = s v^2$$ [unchecked]
    """,
    "cross-entropy of a sigmoid is the binary one, which is not guessed": r"""
        $$q = \sigma(s), \quad J = \operatorname{CE}(y, q)$$
        $$\frac{\partial J}{\partial s} = q - y$$ [unchecked]
    """,
    "entries in round brackets": r"""
        $$Y(m, n) = \sum_{k=0}^{K-1} X(m, k) V(k, n)$$
        $$\frac{\partial L}{\partial X(m, k)} = \sum_{n=0}^{N-1} \frac{\partial L}{\partial Y(m, n)} V(k, n)$$ [ok]
        $$\frac{\partial L}{\partial X(m, k)} = \sum_{n=0}^{N-1} \frac{\partial L}{\partial Y(m, n)} V(n, k)$$ [wrong]
    """,
    "a formula for one example holds for each": r"""
        $$q = \sigma(v x)$$
        $$\sum_i \frac{\partial q^{(i)}}{\partial v} = \sum_i q^{(i)} (1 - q^{(i)}) x^{(i)}$$ [proved]
        $$\sum_i q^{(i)} (1 - q^{(i)}) (x^{(i)})^2 \ge \sum_i q^{(i)} (q^{(i)} - 1)$$ [ok]
        $$\sum_i \frac{\partial q^{(i)}}{\partial v} = \sum_i q^{(i)} (1 + q^{(i)}) x^{(i)}$$ [wrong]
    """,
    "a second reading in which any factor would pass confirms nothing": r"""
        $$o_k = f_k(s_k), \quad c = \sum_k o_k$$
        $$\frac{\partial c}{\partial s_k} - f_k'(s_k) = 7 (\frac{\partial c}{\partial o_k} - 1)$$ [unchecked]
    """,
    "a lost sum is no definition after all": r"""
        $$s_j = v_{jk} x_k$$ [unchecked]
    """,
}


@pytest.mark.parametrize("notes", NOTES.values(), ids=NOTES)
def test_excerpts(notes):
    assert not mismatches(notes)
