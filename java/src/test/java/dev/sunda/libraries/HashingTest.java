package dev.sunda.libraries;

import static dev.sunda.behaviour.harness.Samples.bytes;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.longs;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.util.Arrays;
import org.apache.commons.codec.binary.Hex;
import org.apache.commons.codec.digest.MurmurHash2;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.codec.digest.PureJavaCrc32C;
import org.apache.commons.codec.digest.XXHash32;
import org.junit.jupiter.api.Tag;

/** Apache Commons Codec and Guava, unchanged, inside lambdas. */
@Tag("every-device")
class HashingTest extends CaseSuite {
    private static final int N = 203;

    /** Of every length that a hash treats in a way of its own. */
    private static byte[][] keys() {
        byte[] all = bytes(N + 40);
        return filled(new byte[N][], k -> Arrays.copyOfRange(all, k, k + k % 41));
    }

    static Case murmur() {
        byte[][] keys = keys();
        long[][] wide = new long[N][];
        long[] out = new long[N];
        return Case.of(N, i -> {
            wide[i] = MurmurHash3.hash128x64(keys[i]);
            out[i] = MurmurHash3.hash32x86(keys[i]) + MurmurHash2.hash64(keys[i], keys[i].length, i);
        }, wide, out);
    }

    static Case checksumsWithState() {
        byte[][] keys = keys();
        long[] out = new long[N];
        return Case.of(N, i -> {
            XXHash32 xx = new XXHash32(i);
            PureJavaCrc32C crc = new PureJavaCrc32C();
            for (int k = 0; k < 2; k++) {
                xx.update(keys[i], 0, keys[i].length);
                crc.update(keys[i], 0, keys[i].length);
            }
            out[i] = xx.getValue() << 32 | crc.getValue();
        }, out);
    }

    static Case hexadecimal() {
        byte[][] keys = keys();
        char[][] out = new char[N][];
        return Case.of(N, i -> out[i] = Hex.encodeHex(keys[i], i % 2 == 0), (Object) out);
    }

    static Case hashFunctionsAndConsistentHashing() {
        HashFunction murmur = Hashing.murmur3_32_fixed(7);
        String[] words = filled(new String[N], k -> "\u03b1" + k * k);
        byte[][] keys = keys();
        long[] in = longs(N), out = new long[N];
        return Case.of(N, i -> out[i] = Hashing.consistentHash(in[i], 1 + i) + murmur.hashLong(in[i]).padToLong()
                + murmur.hashUnencodedChars(words[i]).asInt() + murmur.hashBytes(keys[i]).asInt(), out);
    }
}
