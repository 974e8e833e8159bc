package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import org.junit.jupiter.api.Tag;

/** Reading strings. The JDK keeps some in Latin-1 and others in UTF-16, and every case mixes the two. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class StringsTest extends CaseSuite {
    private static final String[] TEXTS = {
        "", "a", "ab", "abc", "abd", "banana", "nan", "caf\u00e9", "\u00ff\u0080", "\u03b1\u03b2\u03b3", "a\u03b2",
        "\u03b2", "\u6100", "a\0", "x\ud83d\ude00y", "ban\u0101na banana",
        "the quick brown fox jumps over the lazy dog, and naps"
    };
    /** Each pair of texts. */
    private static final int KINDS = TEXTS.length, N = KINDS * KINDS;

    /** Copies, whose hashes have not been computed. */
    private static String[] texts() {
        return filled(new String[N], k -> new String(TEXTS[k % KINDS].toCharArray()));
    }

    static Case lengthAndCharAt() {
        String[] texts = texts();
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (int k = 0; k < texts[i].length(); k++) out[i] = mix(out[i], texts[i].charAt(k));
            if (texts[i].isEmpty()) out[i] = -1;
        }, out);
    }

    static Case printsIntegers() {
        String[] out = new String[2 * N];
        return Case.of(N, i -> {
            out[2 * i] = Integer.toString(i == 0 ? Integer.MIN_VALUE : (i - 99) * i * i);
            out[2 * i + 1] = Long.toString(i * -7919L << i);
        }, (Object) out).needingRoom();
    }

    static Case concatenates() {
        String[] texts = texts(), out = new String[N];
        return Case.of(N, i -> {
            String text = i % 19 == 0 ? null : texts[i];
            out[i] = "\1" + text + (char) ('a' + i) + (byte) i + '/' + (i > 9) + -7919L * i + "\2\u03b2";
        }, (Object) out).needingRoom();
    }

    static Case aLoneOperandIsANewStringUnlessItIsABoolean() {
        int[] out = new int[N];
        String text = TEXTS[3];
        return Case.of(N, i -> out[i] = mix(mix(0, "" + (i % 2 == 0) == (Object) "true"), "" + text == (Object) text),
                out);
    }

    static Case aConcatenationOfAFractionIsHandedBack() {
        String[] out = new String[N];
        return Case.of(N, i -> out[i] = i % 100 == 3 ? "x" + i / 7.0 : "n" + i, (Object) out).leaving(3).needingRoom();
    }

    static Case buildsAString() {
        String[] texts = texts(), out = new String[N];
        return Case.of(N, i -> {
            StringBuilder text = new StringBuilder();
            for (int k = 0; k < i % 5; k++) text.append(texts[(i + k) % N]).append(k * i).append(',');
            out[i] = text.reverse().toString();
        }, (Object) out).needingRoom();
    }

    static Case literalsAndCapturedStrings() {
        String captured = TEXTS[15];
        char[] out = new char[N];
        String[] chosen = new String[N];
        return Case.of(N, i -> {
            chosen[i] = i % 3 == 0 ? "0123456789abcdef" : i % 3 == 1 ? "\u03b1\u03b2\u03b3" : captured;
            out[i] = (char) (chosen[i].charAt(i % chosen[i].length()) + "xyz".charAt(i % 3));
        }, out, chosen);
    }

    static Case aLiteralIsInterned() {
        String[] texts = {"abc", new String("abc"), TEXTS[3], null};
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = mix(mix(0, texts[i % 4] == (Object) "abc"), "abc".equals(texts[i % 4])), out);
    }

    static Case equalsAndCompareTo() {
        String[] texts = texts();
        int[] out = new int[N];
        return Case.of(N, i -> {
            String other = texts[i / KINDS];
            out[i] = mix(texts[i].compareTo(other), texts[i].equals(other));
        }, out);
    }

    /** Many items compute, and cache, the hash of one string. */
    static Case hashCodes() {
        String[] texts = texts();
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = mix(texts[i].hashCode() + texts[i].hashCode(), texts[i / KINDS].hashCode()),
                out, texts);
    }

    static Case indexOfACharacter() {
        String[] texts = texts();
        int[] wanted = {'a', 'n', 0, 0xe9, 0xff, 0x3b2, 0x161, 0x1f600, 0xde00, -1}, out = new int[N];
        return Case.of(N, i -> {
            int c = wanted[i % 10];
            out[i] = mix(mix(texts[i].indexOf(c), texts[i].indexOf(c, i % 7 - 1)), texts[i].lastIndexOf(c));
        }, out);
    }

    static Case indexOfAStringAndContains() {
        String[] texts = texts();
        int[] out = new int[N];
        return Case.of(N, i -> {
            String part = texts[i / KINDS];
            out[i] = mix(mix(texts[i].indexOf(part), texts[i].indexOf(part, i % 5)), texts[i].contains(part));
            if (texts[i].contains("an")) out[i]++;
        }, out);
    }

    static Case prefixesAndSuffixes() {
        String[] texts = texts();
        int[] out = new int[N];
        return Case.of(N, i -> {
            String part = texts[i / KINDS];
            out[i] = mix(mix(0, texts[i].startsWith(part)), texts[i].endsWith(part));
        }, out);
    }

    /** A few items may go ahead on the JVM, in case they need one of the classes for rare planes of Unicode. */
    static Case codePointsAndClassesOfCharacters() {
        CharSequence[] texts = texts();
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (int k = 0, c; k < texts[i].length(); k += Character.charCount(c)) {
                c = Character.codePointAt(texts[i], k);
                out[i] = mix(out[i], c < 256 && Character.isLetter(c) ? Character.digit(c, 36) : c);
            }
        }, out).handingBack(4);
    }

    static Case parsesNumbers() {
        String[] numbers = filled(new String[N], k -> k == 250 ? "12x" : Integer.toString((k - 99) * k * k));
        int[] out = new int[N];
        return Case.throwing(N, i -> out[i] = Integer.parseInt(numbers[i]), out);
    }

    private static Case readsPastTheEndOf(String text) {
        int[] out = new int[N];
        return Case.throwing(N, i -> {
            out[i]++;
            out[i] += text.charAt(i / 20);
        }, out);
    }

    static Case charAtPastTheEndOfLatin1() {
        return readsPastTheEndOf("banana");
    }

    static Case charAtPastTheEndOfUtf16() {
        return readsPastTheEndOf("\u03b1\u03b2\u03b3");
    }
}
