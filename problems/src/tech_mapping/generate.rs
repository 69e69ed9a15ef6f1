//! Random datapaths: words combined by adders, multipliers, comparators and irregular logic.

use super::circuit::{Builder, Circuit};
use super::types::Literal;
use crate::input::Stream;

/// How many words are inputs.
const OPERANDS: usize = 6;

/// A circuit of about `size` gates. Its outputs are the words that nothing else reads.
pub(super) fn draw(size: usize, stream: &mut Stream) -> Circuit {
    let width = stream.integer(6..=12) as usize;
    let mut builder = Builder::new(OPERANDS * width);
    let inputs: Vec<Literal> = Builder::inputs().take(OPERANDS * width).collect();
    let mut words: Vec<Vec<Literal>> = inputs.chunks(width).map(<[Literal]>::to_vec).collect();
    let mut is_read = vec![true; OPERANDS];
    while builder.fanins.len() <= inputs.len() + size {
        let first = stream.index(words.len());
        let second = (first + 1 + stream.index(words.len() - 1)) % words.len();
        let (a, b) = (&words[first], &words[second]);
        let word = match stream.index(7) {
            0 | 1 => add(&mut builder, a, b),
            2 => multiply(&mut builder, a, b),
            3 | 4 => larger(&mut builder, a, b),
            _ => tangle(&mut builder, a, b, stream),
        };
        (is_read[first], is_read[second]) = (true, true);
        words.push(word);
        is_read.push(false);
    }
    let unread = words.into_iter().zip(is_read).filter(|&(_, is_read)| !is_read).flat_map(|(word, _)| word);
    let outputs = unread.enumerate().map(|(index, output)| (format!("y{index}"), output)).collect();
    builder.finish("datapath".into(), (0..inputs.len()).map(|index| format!("x{index}")).collect(), outputs)
}

fn xor(builder: &mut Builder, a: Literal, b: Literal) -> Literal {
    builder.select(a, !b, b)
}

/// The sum, without the last carry.
fn add(builder: &mut Builder, a: &[Literal], b: &[Literal]) -> Vec<Literal> {
    let mut carry = Literal::FALSE;
    let digit = |(&a, &b)| {
        let differs = xor(builder, a, b);
        let sum = xor(builder, differs, carry);
        carry = builder.select(differs, carry, a);
        sum
    };
    a.iter().zip(b).map(digit).collect()
}

/// The lower half of the product.
fn multiply(builder: &mut Builder, a: &[Literal], b: &[Literal]) -> Vec<Literal> {
    let mut product = vec![Literal::FALSE; a.len()];
    for (shift, &bit) in b.iter().enumerate() {
        let row: Vec<Literal> = a[..a.len() - shift].iter().map(|&digit| builder.and(digit, bit)).collect();
        let sum = add(builder, &product[shift..], &row);
        product[shift..].copy_from_slice(&sum);
    }
    product
}

fn larger(builder: &mut Builder, a: &[Literal], b: &[Literal]) -> Vec<Literal> {
    let a_is_larger = a.iter().zip(b).fold(Literal::FALSE, |so_far, (&a, &b)| {
        let differs = xor(builder, a, b);
        builder.select(differs, a, so_far)
    });
    a.iter().zip(b).map(|(&a, &b)| builder.select(a_is_larger, a, b)).collect()
}

/// Each bit of `a`, flipped by a random sum of products of both words.
fn tangle(builder: &mut Builder, a: &[Literal], b: &[Literal], stream: &mut Stream) -> Vec<Literal> {
    let bits: Vec<Literal> = a.iter().chain(b).flat_map(|&bit| [bit, !bit]).collect();
    let mut product = |_| builder.all([(); 3].map(|()| bits[stream.index(bits.len())]));
    let products: Vec<Literal> = bits.iter().map(&mut product).collect();
    let flip = |&bit: &Literal| {
        let none = builder.all([(); 3].map(|()| !products[stream.index(products.len())]));
        xor(builder, bit, none)
    };
    a.iter().map(flip).collect()
}
