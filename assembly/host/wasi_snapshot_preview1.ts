// The WASI calls that Envoy offers and Idem uses. The file's name is the import's module.

export declare function clock_time_get(clock: u32, precision: u64, outNanoseconds: usize): u32;
export declare function random_get(out: usize, size: u32): u32;
export declare function environ_sizes_get(outCount: usize, outSize: usize): u32;
export declare function environ_get(outPointers: usize, outText: usize): u32;
