// The builtins that an op list selects as it does ops. Every build has the others, which the readers
// call, or which PyTorch leaves out of a model's list. CMake reads the names here too.
// clang-format off
" aten::acos aten::acosh aten::asin aten::asinh aten::atan aten::atan2 aten::atanh aten::copysign"
" aten::cos aten::cosh aten::degrees aten::divmod aten::erf aten::erfc aten::exp aten::expm1 aten::fabs"
" aten::factorial aten::fmod aten::frexp aten::gamma aten::gcd aten::isfinite aten::isinf aten::isnan"
" aten::ldexp aten::lgamma aten::log aten::log10 aten::log1p aten::mathremainder aten::modf"
" aten::radians aten::round aten::sin aten::sinh aten::tan aten::tanh"

" aten::capitalize aten::center aten::count aten::endswith aten::expandtabs aten::find aten::index"
" aten::isalnum aten::isalpha aten::isdecimal aten::isdigit aten::isidentifier aten::islower"
" aten::isnumeric aten::isprintable aten::isspace aten::istitle aten::isupper aten::join aten::ljust"
" aten::lower aten::lstrip aten::ord aten::partition aten::replace aten::rfind aten::rindex aten::rjust"
" aten::rpartition aten::rsplit aten::rstrip aten::split aten::splitlines aten::startswith aten::strip"
" aten::swapcase aten::title aten::upper aten::zfill"

" aten::bin aten::chr aten::hash aten::hex aten::oct aten::percentFormat"

" aten::all aten::any aten::clear aten::items aten::popitem aten::remove aten::reverse"
" aten::setdefault aten::sort aten::sorted aten::sum aten::update"

" aten::Complex aten::polar aten::broadcast_shapes aten::can_cast aten::manual_seed aten::result_type"
" aten::_no_grad_fill_ aten::_no_grad_normal_ aten::_no_grad_uniform_ aten::_no_grad_zero_"
" aten::_nested_tensor_from_mask aten::_nested_tensor_from_mask_left_aligned aten::to_padded_tensor"
" aten::_transformer_encoder_layer_fwd "
    // clang-format on
