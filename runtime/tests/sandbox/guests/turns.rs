//! The least that a guest needs in order to take turns.

#[link(wasm_import_module = "ahd")]
extern "C" {
    #[link_name = "receive"]
    fn host_receive(buffer: *mut u8);
    #[link_name = "reply"]
    fn host_reply(bytes: *const u8, length: usize);
    #[link_name = "ask"]
    fn host_ask(bytes: *const u8, length: usize) -> usize;
}

pub fn receive(length: usize) -> Vec<u8> {
    let mut buffer = vec![0; length];
    unsafe { host_receive(buffer.as_mut_ptr()) };
    buffer
}

pub fn reply(bytes: &[u8]) {
    unsafe { host_reply(bytes.as_ptr(), bytes.len()) }
}

pub fn ask(question: &[u8]) -> Vec<u8> {
    receive(unsafe { host_ask(question.as_ptr(), question.len()) })
}

#[macro_export]
macro_rules! export {
    ($turn:expr) => {
        #[no_mangle]
        extern "C" fn ahd_turn(length: usize, _seed: u64) {
            $turn(&$crate::receive(length))
        }
    };
}
