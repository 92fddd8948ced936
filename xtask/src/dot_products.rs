//! Lets one wasm file serve browsers with and without relaxed SIMD.
//!
//! A browser refuses a whole module for one instruction that it lacks. So each dot product gives way
//! to an old instruction of the same type, and a custom section says where they were. `compile` in
//! web/src/engine/runtime.ts puts them back. Left as it is, the module finds that its dot products
//! are wrong, and takes the portable kernel.

use anyhow::Result;
use wasm_encoder::{CustomSection, Section};
use wasmparser::{Operator, Parser, Payload};

/// `v128.bitselect` and `nop`: as long as a dot product, and with three vectors in and one out.
const STAND_IN: [u8; 3] = [0xFD, 0x52, 0x01];
/// `f32x4.pmax`. Once relaxed SIMD is on anywhere, LLVM writes the relaxed maximum in its place,
/// whose result can differ between processors.
const MAXIMUM: [u8; 3] = [0xFD, 0xEB, 0x01];

pub fn hide(module: &[u8]) -> Result<Vec<u8>> {
    let (mut plain, mut offsets) = (module.to_vec(), Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        let Payload::CodeSectionEntry(body) = payload? else { continue };
        for item in body.get_operators_reader()?.into_iter_with_offsets() {
            let (operator, offset) = item?;
            let replacement = match operator {
                Operator::I32x4RelaxedDotI8x16I7x16AddS => {
                    offsets.extend(u32::try_from(offset)?.to_le_bytes());
                    STAND_IN
                }
                Operator::F32x4RelaxedMax => MAXIMUM,
                _ => continue,
            };
            plain[usize::try_from(offset)?..][..replacement.len()].copy_from_slice(&replacement);
        }
    }
    CustomSection { name: "dot-products".into(), data: offsets.into() }.append_to(&mut plain);
    Ok(plain)
}
