//! Rules out many numbers at once, by vector instructions.

/// How many at once.
pub const BLOCK: usize = 16;

/// Whether `value` is at most `bar`, and so no NaN, at every index of a block. It takes no branches.
#[inline(always)]
pub fn at_most(bar: f64, value: impl Fn(usize) -> f64) -> bool {
    // Left to itself, LLVM packs WebAssembly's flags into a vector one by one.
    #[cfg(target_feature = "simd128")]
    return {
        use std::arch::wasm32::*;
        let pair = |index: usize| f64x2_le(f64x2(value(2 * index), value(2 * index + 1)), f64x2_splat(bar));
        i64x2_all_true((0..BLOCK / 2).map(pair).fold(i64x2_splat(-1), |all, pair| v128_and(all, pair)))
    };
    #[cfg(not(target_feature = "simd128"))]
    (0..BLOCK).fold(true, |all, index| all & (value(index) <= bar))
}
