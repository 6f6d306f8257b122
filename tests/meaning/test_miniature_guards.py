"""A small model must neither hide a slip, nor make one of what it has not read."""

from textwrap import dedent

import pytest

import derive

WRONG = {
    "a penalty that is forgotten": r"""
        $$z = w x, \quad J = L + \lambda w^2$$
        $$\frac{\partial J}{\partial w} = \frac{\partial J}{\partial z} x$$
    """,
    "a chain through an earlier layer": r"""
        $$z^{[1]} = W^{[1]} x, \quad a^{[1]} = g(z^{[1]}), \quad z^{[2]} = W^{[2]} a^{[1]}$$
        $$\frac{\partial L}{\partial W^{[2]}} = \frac{\partial L}{\partial z^{[1]}} \frac{\partial z^{[1]}}{\partial W^{[2]}}$$
    """,
    "a chain that runs backwards": r"""
        $$\frac{\partial L}{\partial z^{[l]}} = \frac{\partial L}{\partial z^{[l-1]}} \frac{\partial z^{[l-1]}}{\partial z^{[l]}}$$
    """,
    "a last digit that is one too high": r"""
        $w = 0.5$, $x = 0.8$, $t = 0.1$
        $$y = w x, \quad L = \frac12 (y-t)^2$$
        $$L = 0.046$$
    """,
    "a last digit that is rounded up wrongly": r"""
        $z = 0.5$
        $$a = \sigma(z)$$
        $$a = 0.623$$
    """,
    "a hidden unit that feeds one output only": r"""
        Each hidden unit $h_j$ feeds into all the outputs $o_k$.
        $$\frac{\partial E}{\partial h_j} = \frac{\partial E}{\partial o_j} \frac{\partial o_j}{\partial h_j}$$
    """,
    "a batch mean that only words define": r"""
        $$\hat x_i = \frac{x_i - \mu}{\sigma}$$
        where $\mu$ and $\sigma$ are the batch mean and standard deviation of $x$.
        $$\frac{\partial L}{\partial x_i} = \frac{\partial L}{\partial \hat x_i} \frac{1}{\sigma}$$
    """,
    "two decimals whose errors cancel": r"""
        $$y = w x, \quad L = \frac12 (y-t)^2$$
        with $w = 0.5$, $x = 0.8$, $t = 0.1$.
        $$\frac{\partial L}{\partial w} = 0.31 \cdot 0.79$$
    """,
    "a wrong sign within the last decimal of another number": r"""
        $w = 0.5$, $x = 0.8$, $t = 0.398$.
        $$y = w x, \quad L = \frac12 (y-t)^2$$
        $$y - \frac{\partial L}{\partial y} = 0.40 + 0.002$$
    """,
    "a sum that stops before the end of its vector": r"""
        $w = (0.4, 0.5, 0.1)$, $x = (0.5, 0.2, 0.9)$
        $$z = \sum_i w_i x_i = 0.3$$
    """,
    "a softmax over two of three entries": r"""
        $z = (1.0, 2.0, 3.0)$
        $$p_i = \frac{e^{z_i}}{\sum_k e^{z_k}}$$
        $$p_1 = 0.269$$
    """,
    "a loss without its third output": r"""
        $y_1 = 0.8$, $y_2 = 0.3$, $y_3 = 0.5$, $t_1 = 1$, $t_2 = 0$, $t_3 = 0$
        $$E = \frac12 \sum_k (y_k - t_k)^2 = 0.065$$
    """,
    "a softmax taken entry by entry": r"""
        Let $p$ be the softmax of $z$, and $L$ the loss.
        $$\frac{\partial L}{\partial z_i} = \frac{\partial L}{\partial p_i} \frac{\partial p_i}{\partial z_i}$$
    """,
    "a dense layer taken entry by entry": r"""
        Layer $l+1$ is fully connected to layer $l$.
        $$\frac{\partial C}{\partial a^l_j} = \frac{\partial C}{\partial z^{l+1}_j} \frac{\partial z^{l+1}_j}{\partial a^l_j}$$
    """,
    "a result of the iteration before": r"""
        $$z = w x + b, \quad a = \sigma(z)$$
        Let $w = 0.5$, $x = 2$, $b = 0.1$.
        $$z = 1.1$$
        Second iteration, with $w = 0.4$:
        $$a = 0.7503$$
    """,
    "a result from before the update": r"""
        $$z = w x + b, \quad a = \sigma(z)$$
        Let $w = 0.5$, $x = 2$, $b = 0.1$.
        $$a = 0.7503$$
        $$w \leftarrow w - 0.1$$
        $$a (1 - a) = 0.1874$$
    """,
    "an outer product without its transpose": r"""
        Here $W^l$ is the weight matrix and $a^l$ the vector of activations.
        $$z^{l} = W^l a^{l-1} + b^l, \quad a^l = \sigma(z^l), \quad \delta^l = \frac{\partial C}{\partial z^l}$$
        $$\frac{\partial C}{\partial W^l} = \delta^l a^{l-1}$$
    """,
    "a bias's gradient without its sum": r"""
        $$Z = X W + b$$
        The bias is broadcast over the batch.
        $$\frac{\partial L}{\partial b} = \frac{\partial L}{\partial Z}$$
    """,
    "the declared columns for the rows": r"""
        $$X \in \mathbb{R}^{m \times n}, \quad q = X v, \quad J = \sum_{i} J_i$$
        $$\frac{\partial J}{\partial v_k} = \sum_{i=1}^n \frac{\partial J_i}{\partial q_i} X_{ik}$$
    """,
    "a column that ends at the wrong size": r"""
        $$y = W x, \quad W \in \mathbb{R}^{m \times n}$$
        $$\frac{\partial L}{\partial x} = \begin{pmatrix} \sum_i \frac{\partial L}{\partial y_i} W_{i1} \\ \vdots \\ \sum_i \frac{\partial L}{\partial y_i} W_{im} \end{pmatrix}$$
    """,
    "a condition on one example, summed over all": r"""
        For a support vector $x_s$:
        $$y_s (w^T x_s + b) = 1$$
        $$\sum_i y_i (w^T x_i + b) = N$$
    """,
    "a function that is known at one number": r"""
        $$a = \phi(0) = 0$$
        $$\frac{d}{dz} \phi(z) = 1$$
    """,
    "the count of features for that of examples": r"""
        $$q_i = \sum_{k=1}^n v_k x_{ik}, \quad J = \frac1m \sum_{i=1}^m J_i$$
        $$\frac{\partial J}{\partial v_k} = \frac1n \sum_{i=1}^m \frac{\partial J_i}{\partial q_i} x_{ik}$$
    """,
    "the wrong limit of a sum": r"""
        $$q_i = \sum_{k=1}^n v_k x_{ik}, \quad J = \sum_{i=1}^m J_i$$
        $$\frac{\partial J}{\partial v_k} = \sum_{i=1}^n \frac{\partial J_i}{\partial q_i} x_{ik}$$
    """,
    "a sum cut off after two terms": r"""
        $$J = \sum_{i=1}^m J_i$$
        $$\frac{\partial J}{\partial v} = \frac{\partial J_1}{\partial v} + \frac{\partial J_2}{\partial v}$$
    """,
    "a loss at two arguments": r"""
        $$\frac{\partial L(u)}{\partial v} + L(u) = \frac{\partial L(u)}{\partial v} + L(r)$$
    """,
}

RIGHT = {
    "a stated number of examples": r"""
        $x_1 = 1$, $x_2 = 2$, $y_1 = 2$, $y_2 = 4$, $w = 0.5$, $m=2$.
        $$J = \frac1{2m} \sum_{i=1}^m (w x_i - y_i)^2$$
        $$\frac{\partial J}{\partial w} = -3.75$$
    """,
    "factors with two decimals": r"""
        $x = 2$, $w = 0.5$
        $$a = \sigma(w x)$$
        $$\frac{\partial a}{\partial w} = 0.73 \cdot 0.27 \cdot 2$$
    """,
    "a rounded factor beside a symbol": r"""
        $x = 2$, $w = 0.5$
        $$a = \sigma(w x), \quad L = -\log a$$
        $$\frac{\partial L}{\partial w} = -0.269 x$$
    """,
    "a result that looks like an input": r"""
        $$z = (2.0, 1.0, 0.1), \quad p_i = \frac{e^{z_i}}{\sum_k e^{z_k}}, \quad L = -\log p_1$$
        $$\frac{\partial L}{\partial z_3} = 0.10$$
    """,
    "a product of steps in time": r"""
        $$h_t = f(h_{t-1}, x_t)$$
        $$\frac{\partial h_t}{\partial h_k} = \prod_{j=k+1}^{t} \frac{\partial h_j}{\partial h_{j-1}}$$
    """,
    "a constant that is said to be dropped": r"""
        $$y_i = w x_i + b, \quad L = \frac1N \sum_{i=1}^N \ell_i$$
        We drop the constant factor $1/N$.
        $$\frac{\partial L}{\partial b} = \sum_i \frac{\partial \ell_i}{\partial y_i}$$
    """,
    "a function at two numbers": r"""
        $$a = g(1) = \frac{1}{1 + e^{-1}}$$
        $$b = g(2) = \frac{1}{1 + e^{-2}}$$
    """,
    "a matrix that an equation makes symmetric": r"""
        $$y = A x, \quad A = A^T, \quad L = \sum_i L_i$$
        $$\frac{\partial L}{\partial x_j} = \sum_i \frac{\partial L_i}{\partial y_i} A_{ji}$$
    """,
    "a matrix that words make symmetric": r"""
        Let $A$ be symmetric.
        $$y = A x, \quad L = \sum_i L_i$$
        $$\frac{\partial L}{\partial x_j} = \sum_i \frac{\partial L_i}{\partial y_i} A_{ji}$$
    """,
    "a batch of one": r"""
        $$J = \frac1m \sum_i J_i, \quad q_i = \sum_{k} v_k x_{ik}$$
        For a single example, $m=1$:
        $$\frac{\partial J}{\partial v_k} = \sum_i \frac{\partial J_i}{\partial q_i} x_{ik}$$
    """,
    "weights that are indexed anew": r"""
        $$y_k = \sum_j w_{jk} h_j, \quad E = \sum_k E_k$$
        In the book's convention the weights are indexed the other way round, $y_k = \sum_j w_{kj} h_j$.
        $$\frac{\partial E}{\partial h_j} = \sum_k \frac{\partial E_k}{\partial y_k} w_{kj}$$
    """,
    "indices i and n beside a label out": r"""
        $$z_n = \sum_i w_{in} x_i, \quad L_{out} = \sum_n z_n^2$$
        $$\frac{\partial L_{out}}{\partial w_{in}} = 2 z_n x_i$$
    """,
    "the first of two cases": r"""
        If $y = 1$:
        $$L = -\log p$$
        If $y = 0$:
        $$L = -\log(1 - p)$$
        So for $y=1$,
        $$\frac{\partial L}{\partial p} = -\frac1p$$
    """,
    "a layout that is only mentioned": r"""
        Many books use denominator layout, but we do not.
        $$h = A x, \quad y = B h, \quad x \in \mathbb{R}^n$$
        $$\frac{\partial y}{\partial x} = \frac{\partial y}{\partial h} \frac{\partial h}{\partial x}$$
    """,
}


@pytest.mark.parametrize("notes", WRONG.values(), ids=WRONG)
def test_a_wrong_last_step_is_not_passed(notes):
    *_, last = derive.check(dedent(notes))
    assert last.verdict not in ("proved", "tested")


@pytest.mark.parametrize("notes", RIGHT.values(), ids=RIGHT)
def test_a_right_last_step_is_not_refuted(notes):
    *_, last = derive.check(dedent(notes))
    assert last.verdict != "refuted"
