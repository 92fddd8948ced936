//! Compiles kernels when they are first wanted, and starts them.

use std::{
    collections::HashMap,
    error::Error,
    sync::{Arc, Mutex},
};

use cudarc::{
    driver::{CudaContext, CudaModule, LaunchConfig, PushKernelArg},
    nvrtc::{CompileOptions, compile_ptx_with_opts},
};

use crate::device::{Buffer, Device, FAILED};

pub const WARP: usize = 32;
const BLOCK_THREADS: usize = 128;

/// One file of `kernels/`, with the constants that it is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    Matrix,
    /// A thread takes `pack` neighbouring values at a time.
    Rows {
        bf16: bool,
        pack: usize,
    },
    /// `lanes` threads share a head, and each takes `pack` of its values.
    Attention {
        bf16: bool,
        pack: usize,
        lanes: usize,
    },
}

impl Program {
    fn source(self) -> String {
        let (file, bf16, pack, lanes) = match self {
            Self::Matrix => (include_str!("kernels/matrix.cu"), false, 1, 1),
            Self::Rows { bf16, pack } => (include_str!("kernels/rows.cu"), bf16, pack, 1),
            Self::Attention { bf16, pack, lanes } => {
                (include_str!("kernels/attention.cu"), bf16, pack, lanes)
            }
        };
        let (bf16, common) = (u8::from(bf16), include_str!("kernels/common.cu"));
        format!("#define BF16 {bf16}\n#define PACK {pack}\n#define LANES {lanes}\n{common}{file}")
    }
}

pub struct Programs {
    context: Arc<CudaContext>,
    architecture: String,
    compiled: Mutex<HashMap<Program, Arc<CudaModule>>>,
}

impl Programs {
    /// Compiles one program at once, so that a toolkit which does not suit the card or the driver
    /// is an error here, while another device can still be chosen.
    pub fn new(
        context: &Arc<CudaContext>,
        (major, minor): (i32, i32),
    ) -> Result<Self, Box<dyn Error>> {
        let architecture = format!("--gpu-architecture=compute_{major}{minor}");
        let programs = Self { context: context.clone(), architecture, compiled: Mutex::default() };
        programs.get(Program::Matrix)?;
        Ok(programs)
    }

    fn get(&self, program: Program) -> Result<Arc<CudaModule>, Box<dyn Error>> {
        let mut compiled = self.compiled.lock().expect(FAILED);
        if let Some(module) = compiled.get(&program) {
            return Ok(module.clone());
        }
        let options =
            CompileOptions { options: vec![self.architecture.clone()], ..Default::default() };
        let module = self.context.load_module(compile_ptx_with_opts(program.source(), options)?)?;
        compiled.insert(program, module.clone());
        Ok(module)
    }
}

/// A kernel's parameters are pointers, `Count`s and floats, and nothing else.
pub enum Argument {
    Word(u64),
    Float(f32),
}

impl From<u64> for Argument {
    fn from(word: u64) -> Self {
        Self::Word(word)
    }
}

impl From<usize> for Argument {
    fn from(count: usize) -> Self {
        Self::Word(count as u64)
    }
}

impl From<bool> for Argument {
    fn from(flag: bool) -> Self {
        Self::Word(flag.into())
    }
}

impl From<f32> for Argument {
    fn from(value: f32) -> Self {
        Self::Float(value)
    }
}

impl From<&Buffer> for Argument {
    fn from(buffer: &Buffer) -> Self {
        Self::Word(buffer.address)
    }
}

impl From<Option<&Buffer>> for Argument {
    fn from(buffer: Option<&Buffer>) -> Self {
        Self::Word(buffer.map_or(0, |buffer| buffer.address))
    }
}

macro_rules! arguments {
    ($($argument:expr),* $(,)?) => { &[$($crate::launch::Argument::from($argument)),*] };
}
pub(crate) use arguments;

impl Device {
    /// A kernel's first parameter is `threads`, since its last block may have more than that.
    pub(crate) fn launch(
        &self,
        program: Program,
        kernel: &str,
        threads: usize,
        arguments: &[Argument],
    ) {
        if threads == 0 {
            return;
        }
        let function = self.programs().get(program).expect(FAILED).load_function(kernel);
        let (function, wanted) = (function.expect(FAILED), threads as u64);
        let mut call = self.stream.launch_builder(&function);
        call.arg(&wanted);
        for argument in arguments {
            match argument {
                Argument::Word(word) => call.arg(word),
                Argument::Float(value) => call.arg(value),
            };
        }
        let config = LaunchConfig {
            grid_dim: (threads.div_ceil(BLOCK_THREADS) as u32, 1, 1),
            block_dim: (BLOCK_THREADS as u32, 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: callers give each kernel the parameters that it declares.
        unsafe { call.launch(config) }.expect(FAILED);
    }
}
