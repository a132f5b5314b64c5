// The engine's behaviour: views, writes in place, hooks, higher derivatives and custom functions.
#include "show.h"

namespace {

using torch::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

Tensor leaf(torch::IntArrayRef sizes) { return torch::randn(sizes).requires_grad_(); }

// A number that depends differently on each element.
Tensor weighed(const Tensor& tensor) {
  return (tensor * torch::arange(tensor.numel()).sin().view(tensor.sizes())).sum();
}

// The first and second derivatives of a function of a [3, 4] tensor.
template <class Function>
void derive(const std::string& label, const Function& function) {
  const Tensor x = leaf({3, 4});
  const Tensor first =
      torch::autograd::grad({weighed(function(x).square())}, {x}, {}, true, true)[0];
  show(label, first);
  weighed(first).backward();
  show(label + " twice", x.grad());
}

void views() {
  derive("transpose", [](const Tensor& x) { return x.t().reshape({2, 6}); });
  derive("slices", [](const Tensor& x) { return x.slice(1, 1, 4, 2).select(0, 2) * x[0][1]; });
  derive("expand", [](const Tensor& x) { return x.unsqueeze(1).expand({3, 2, 4}).select(1, 0); });
  derive("unfold", [](const Tensor& x) { return x.unfold(1, 2, 1).diagonal(0, 1, 2); });
  derive("as_strided", [](const Tensor& x) { return x.as_strided({3, 3}, {2, 1}, 1); });
  derive("as_strided of a part", [](const Tensor& x) { return x.t()[1].as_strided({2}, {8}); });
  derive("unbind", [](const Tensor& x) { return x.unbind(1)[3] * x.chunk(2, 1)[0].sum(1); });
  derive("complex", [](const Tensor& x) {
    const Tensor z = torch::view_as_complex(x.view({3, 2, 2}));
    return torch::imag(z * z) + torch::view_as_real(z.t())[1].sum();
  });
}

void writes() {
  derive("in place", [](const Tensor& x) { return x.clone().mul_(x).sin_().add_(x); });
  derive("through a slice", [](const Tensor& x) {
    const Tensor y = x * 2;
    y.select(1, 1).mul_(x.select(1, 2));
    y[0].zero_();
    return y;
  });
  derive("seen by an older view", [](const Tensor& x) {
    const Tensor y = x.t().clone();
    const Tensor row = y[2];
    y.mul_(x.t());
    return row;
  });
  derive("filling zeros", [](const Tensor& x) {
    const Tensor y = torch::zeros({4, 3});
    const Tensor whole = y.view(-1);
    for (int64_t i = 0; i < 3; ++i) y.select(1, i).copy_(x[i].exp());
    return whole;
  });
  derive("overwritten", [](const Tensor& x) { return (x * 2).copy_(x[1]); });
  derive("changed shape", [](const Tensor& x) {
    Tensor y = x * x;
    const Tensor row = y[1];
    y.t_();
    y[0].add_(x[0][0]);
    return y + row.sum();
  });
  derive("index_put_", [](const Tensor& x) {
    return x.clone().index_put_({torch::tensor({2, 0})}, x.slice(0, 1).cos());
  });
}

void errors() {
  const Tensor x = leaf({3});
  show_throws("writing a leaf", [&] { x.add_(1); });
  show_throws("writing a leaf's view", [&] { x[0].zero_(); });
  show_throws("no scalar", [&] { (x * 2).backward(); });
  show_throws("no graph", [&] { torch::ones({1}).backward(); });
  show_throws("integers", [&] { torch::arange(3).requires_grad_(); });
  show_throws("unused", [&] { torch::autograd::grad({x.sum()}, {leaf({1})}); });
  show_throws("overwritten result", [&] { x.exp().add_(1).sum().backward(); });
  show_throws("overwritten through detach", [&] {
    const Tensor y = (x * x).sum();
    x.detach().add_(1);
    y.backward();
  });
  show_throws("overwritten through data", [&] {
    const Tensor y = (x * x).sum();
    x.data().add_(1);
    x.data_ptr<float>()[0] = 2;
    y.backward();
  });
  const Tensor square = (x * x).sum();
  square.backward({}, /*retain_graph=*/true);
  show_throws("a second pass", [&] { square.backward(); });
  show_throws("a third pass", [&] { square.backward(); });
  show("after all", x.grad());
  show_throws("a view from no-grad mode", [&] {
    const Tensor y = x * 1;
    const auto unseen = [&] {
      const torch::NoGradGuard no_grad;
      return y.slice(0, 0, 2);
    };
    unseen().mul_(3);
  });
  show_throws("a gradient of one element", [&] { x.sum().backward(torch::ones({1})); });
  show_throws("overwritten root", [&] { x.abs().pow(0.5).add_(1).sum().backward(); });
  show_throws("writing a mean's gradient",
              [&] { torch::autograd::grad({x.mean()}, {x})[0].add_(1); });
  show_throws("joining nothing",
              [&] { torch::cat({leaf({0, 4}), leaf({0, 4})}).sum().backward(); });
}

void hooks_and_modes() {
  const Tensor x = leaf({3});
  const Tensor w = leaf({3});
  const Tensor y = x * w;
  y.retain_grad();
  y.register_hook([](const Tensor& g) { return g * 2; });
  y.remove_hook(y.register_hook([](const Tensor& g) { return g * 100; }));
  x.register_hook([](const Tensor& g) { show("hooked", g); });
  y.square().sum().backward({}, true, false, torch::TensorList(x));
  show("only x", x.grad());
  show("not w", w.grad());
  y.backward(torch::ones({3}));
  show("retained", y.grad());
  show("accumulated", x.grad());
  show("leaves", x.is_leaf() + 2 * y.is_leaf() + 4 * y.detach().is_leaf());
  show("flat", torch::autograd::grad({x.floor().sum()}, {x})[0]);
  show("unused", torch::autograd::grad({x.sum()}, {w}, {}, {}, false, true)[0]);
  {
    const torch::NoGradGuard no_grad;
    show("no grad", (x * 2).requires_grad());
    w.sub_(w.grad(), 0.1);
  }
  {
    const c10::InferenceMode inference;
    show("inference", (x * 2).requires_grad() + 2 * c10::InferenceMode::is_enabled());
  }
  show("again", (x * 2).requires_grad());
  const Tensor wide = w.to(torch::kDouble);
  show("converted", torch::autograd::grad({wide.square().sum()}, {w})[0].dtype() == torch::kFloat);
}

struct ScaledExp : torch::autograd::Function<ScaledExp> {
  static variable_list forward(AutogradContext* context, const Tensor& x, double scale,
                               const Tensor& shift) {
    const Tensor y = (x * scale + shift).exp();
    const Tensor signs = x.sign();
    context->save_for_backward({y});
    context->mark_non_differentiable({signs});
    context->saved_data["scale"] = scale;
    return {y, signs, x};
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const Tensor slope = gradients[0] * context->get_saved_variables()[0];
    return {slope * context->saved_data["scale"].toDouble() + gradients[2], Tensor(),
            context->needs_input_grad(1) ? slope : Tensor()};
  }
};

struct DoubleInPlace : torch::autograd::Function<DoubleInPlace> {
  static Tensor forward(AutogradContext* context, const Tensor& x) {
    context->mark_dirty({x.mul_(2)});
    return x;
  }

  static variable_list backward(AutogradContext* /*context*/, const variable_list& gradients) {
    return {gradients[0] * 2};
  }
};

void custom_functions() {
  derive("custom", [](const Tensor& x) { return ScaledExp::apply(x, 0.5, x[0])[0]; });
  derive("all outputs", [](const Tensor& x) {
    const variable_list y = ScaledExp::apply(x, 0.5, torch::ones({1}));
    return y[0] * y[1] + y[2];
  });
  show_throws("writing a returned input", [] {
    const Tensor x = leaf({2}) * 1;
    ScaledExp::apply(x, 1, x)[2].mul_(3);
  });
  derive("dirty view", [](const Tensor& x) {
    const Tensor y = x.sin();
    DoubleInPlace::apply(y[1]);
    return y;
  });
}

}  // namespace

int main() {
  torch::manual_seed(1);
  views();
  writes();
  errors();
  hooks_and_modes();
  custom_functions();
}
