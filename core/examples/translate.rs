//! Translates standard input: `cargo run --example translate -- MODEL FROM TO`

use std::{env, error::Error, fs::File, io};

use byteglot_core::{
    cpu::CpuEngine,
    file::Model,
    translator::{Options, Translator},
};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().collect();
    let [_, path, from, to] = &arguments[..] else { return Err("give MODEL FROM TO".into()) };
    let model = Model::read(File::open(path)?)?;
    let translator = Translator::new(&model.header, CpuEngine::new(&model));
    eprintln!("Multiplying with {}.", CpuEngine::instruction_set());
    let text = io::read_to_string(io::stdin())?;
    print!("{}", pollster::block_on(translator.translate(&text, &Options::new(from, to)))?.text);
    Ok(())
}
