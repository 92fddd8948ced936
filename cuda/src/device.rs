//! Cards, their queues of work, and their memory.

use std::{error::Error, fmt, sync::Arc};

use cudarc::{
    cublas::{self, CudaBlas},
    driver::{
        self, CudaContext, CudaSlice, CudaStream, DevicePtr, DriverError, result,
        sys::CUmemPool_attribute::{
            CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
        },
    },
    nvrtc,
};

use crate::launch::Programs;

/// One queue of work on a card. Use it from one thread at a time.
#[derive(Clone)]
pub struct Device {
    card: Arc<Card>,
    pub(crate) stream: Arc<CudaStream>,
    pub(crate) blas: Arc<CudaBlas>,
    sharers: usize,
}

struct Card {
    name: String,
    memory: u64,
    has_bf16: bool,
    programs: Programs,
}

impl Device {
    /// One for each card, or none if the driver, cuBLAS or NVRTC is not installed.
    pub fn all() -> Result<Vec<Self>, Box<dyn Error>> {
        // SAFETY: these only load NVIDIA's libraries.
        let is_installed = unsafe {
            driver::sys::is_culib_present()
                && nvrtc::sys::is_culib_present()
                && cublas::sys::is_culib_present()
        };
        // A driver with no card behind it gives an error, and not a count of zero.
        let cards = if is_installed { CudaContext::device_count().unwrap_or(0) } else { 0 };
        (0..cards as usize).map(Self::start).collect()
    }

    fn start(ordinal: usize) -> Result<Self, Box<dyn Error>> {
        let context = CudaContext::new(ordinal)?;
        // SAFETY: a buffer is only ever used on the stream that made it.
        unsafe { context.disable_event_tracking() };
        if context.has_async_alloc() {
            keep_freed_memory(&context)?;
        }
        let capability = context.compute_capability()?;
        let card = Card {
            name: context.name()?,
            memory: context.total_mem()? as u64,
            has_bf16: capability >= (8, 0),
            programs: Programs::new(&context, capability)?,
        };
        Self::on(Arc::new(card), &context, 1)
    }

    fn on(
        card: Arc<Card>,
        context: &Arc<CudaContext>,
        sharers: usize,
    ) -> Result<Self, Box<dyn Error>> {
        let stream = context.new_stream()?;
        Ok(Self { card, blas: Arc::new(CudaBlas::new(stream.clone())?), stream, sharers })
    }

    /// Queues that share this card, each with its part of the memory. The card works for one while
    /// the host prepares another's step.
    pub fn split(&self, sharers: usize) -> Result<Vec<Self>, Box<dyn Error>> {
        (0..sharers).map(|_| Self::on(self.card.clone(), self.stream.context(), sharers)).collect()
    }

    pub fn name(&self) -> &str {
        &self.card.name
    }

    /// How many queues the card has, with this one.
    pub fn sharers(&self) -> usize {
        self.sharers
    }

    /// Its part of the card's memory, in bytes.
    pub fn memory(&self) -> u64 {
        self.card.memory / self.sharers as u64
    }

    pub fn has_bf16(&self) -> bool {
        self.card.has_bf16
    }

    pub(crate) fn programs(&self) -> &Programs {
        &self.card.programs
    }

    /// Its contents are whatever was there before.
    pub(crate) fn allocate(&self, bytes: usize) -> Buffer {
        // No two steps have the same number of rows. With few sizes, the pool can reuse its blocks.
        let rounded = bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 32).max(256));
        // SAFETY: the host reads a buffer only as numbers, for which any bits will do.
        let memory = unsafe { self.stream.alloc(rounded) }.expect("the GPU is out of memory");
        let address = memory.device_ptr(&self.stream).0;
        Buffer { memory, address }
    }

    pub(crate) fn zeros(&self, bytes: usize) -> Buffer {
        let mut buffer = self.allocate(bytes);
        self.stream.memset_zeros(&mut buffer.memory).expect(FAILED);
        buffer
    }

    pub(crate) fn upload<T: bytemuck::Pod>(&self, values: &[T]) -> Buffer {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let mut buffer = self.allocate(bytes.len());
        self.stream.memcpy_htod(bytes, &mut buffer.memory).expect(FAILED);
        buffer
    }

    pub(crate) fn copy(&self, to: u64, from: u64, bytes: usize) {
        self.bind();
        // SAFETY: both are on the card, so a wrong address cannot harm the host.
        unsafe { result::memcpy_dtod_async(to, from, bytes, self.stream.cu_stream()) }
            .expect(FAILED);
    }

    /// Calls that go past cudarc's safe layer need the card's context on their thread.
    pub(crate) fn bind(&self) {
        self.stream.context().bind_to_thread().expect(FAILED);
    }
}

pub(crate) const FAILED: &str = "the GPU failed";

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Memory on a card. Dropping it frees it after the work that is already queued.
pub(crate) struct Buffer {
    memory: CudaSlice<u8>,
    pub address: u64,
}

impl Buffer {
    /// `count` values of f32 from `address` on. It waits for the work so far.
    pub fn download(&self, address: u64, count: usize) -> Vec<f32> {
        let (start, mut values) = ((address - self.address) as usize, vec![0.0; count]);
        let (stream, part) = (self.memory.stream(), self.memory.slice(start..start + 4 * count));
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
        stream.memcpy_dtoh(&part, bytes).and_then(|()| stream.synchronize()).expect(FAILED);
        values
    }
}

/// By default the pool hands its memory back at every wait, and makes one queue wait for a block
/// that another is about to free.
fn keep_freed_memory(context: &CudaContext) -> Result<(), DriverError> {
    let (mut threshold, mut may_wait) = (u64::MAX, 0i32);
    // SAFETY: each value has the type that the driver documents for its attribute.
    unsafe {
        let pool = result::device::get_default_mem_pool(context.cu_device())?;
        let set = |attribute, value| result::mem_pool::set_attribute(pool, attribute, value);
        set(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, (&raw mut threshold).cast())?;
        set(CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, (&raw mut may_wait).cast())
    }
}
