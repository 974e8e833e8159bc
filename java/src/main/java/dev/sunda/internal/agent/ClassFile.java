package dev.sunda.internal.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Two edits that move no instruction, and so need to understand nothing of a class file but its constants. They work
 * on any version of the format that brings no new kind of constant. Its parts are held as strings with a character for
 * each byte, which the JDK can search and replace. Names must be ASCII.
 */
final class ClassFile {
    private static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7, METHOD = 10, INTERFACE_METHOD = 11,
            NAME_AND_TYPE = 12;
    private static final int INVOKEVIRTUAL = 0xb6, INVOKESTATIC = 0xb8, INVOKEINTERFACE = 0xb9, TWO_NOPS = 0;
    private static final int MAGIC_AND_VERSION = 8;

    private final String header;

    /** By index. The first is empty, and so is the one after a long or a double. */
    private final List<String> constants = new ArrayList<>(List.of(""));

    private String rest;

    ClassFile(byte[] bytes) throws IOException {
        String file = new String(bytes, ISO_8859_1);
        header = file.substring(0, MAGIC_AND_VERSION);
        int at = MAGIC_AND_VERSION + 2;
        for (int count = shortAt(file, MAGIC_AND_VERSION); constants.size() < count; ) {
            int tag = file.charAt(at), end = at + 1 + (tag == UTF8 ? 2 + shortAt(file, at + 1) : size(tag));
            constants.add(file.substring(at, end));
            if (tag == LONG || tag == DOUBLE) {
                constants.add("");
            }
            at = end;
        }
        rest = file.substring(at);
    }

    /** Replaces a part of a name wherever it occurs. */
    void rename(String from, String to) {
        for (int index = 0; index < constants.size(); index++) {
            String constant = constants.get(index);
            if (constant.startsWith(encode(UTF8))) {
                constants.set(index, utf8(constant.substring(3).replace(from, to)));
            }
        }
    }

    /**
     * Turns the only call of a method into one of a static method of the same name in {@code target}, which takes the
     * receiver first.
     *
     * @param slots for an interface's method, those of the receiver and the arguments. Otherwise 0
     */
    void redirect(String owner, String name, String descriptor, int slots, String target) throws IOException {
        int known = constants.size();
        int method = indexOfMethod(slots > 0 ? INTERFACE_METHOD : METHOD, owner, name, descriptor);
        String call = slots > 0 ? encode(INVOKEINTERFACE, method, slots << 8) : encode(INVOKEVIRTUAL, method);
        // A method is among the constants because it is called, so bytes that occur only once are that call.
        if (method >= known || !rest.contains(call) || rest.indexOf(call) != rest.lastIndexOf(call)) {
            throw new IOException("it does not have exactly one call of ".concat(name));
        }
        String withReceiver = "(L".concat(owner).concat(";").concat(descriptor.substring(1));
        String padded = encode(INVOKESTATIC, indexOfMethod(METHOD, target, name, withReceiver), TWO_NOPS);
        rest = rest.replace(call, padded.substring(0, call.length()));
    }

    byte[] toBytes() {
        String count = encode(0, constants.size()).substring(1);
        return String.join("", header, count, String.join("", constants), rest).getBytes(ISO_8859_1);
    }

    /** The sizes are those of section 4.4 of the JVM's specification. */
    private static int size(int tag) throws IOException {
        return switch (tag) {
            case CLASS, 8, 16, 19, 20 -> 2;
            case 15 -> 3;
            case 3, 4, 9, METHOD, INTERFACE_METHOD, NAME_AND_TYPE, 17, 18 -> 4;
            case LONG, DOUBLE -> 8;
            default -> throw new IOException("it has an unknown kind of constant");
        };
    }

    private int indexOfMethod(int tag, String owner, String name, String descriptor) {
        int nameAndType = indexOf(encode(NAME_AND_TYPE, indexOf(utf8(name)), indexOf(utf8(descriptor))));
        return indexOf(encode(tag, indexOf(encode(CLASS, indexOf(utf8(owner)))), nameAndType));
    }

    /** It adds the constant if that is new. */
    private int indexOf(String constant) {
        if (!constants.contains(constant)) {
            constants.add(constant);
        }
        return constants.indexOf(constant);
    }

    private static String utf8(String text) {
        return encode(UTF8, text.length()).concat(text);
    }

    /** A constant or an instruction: one byte, and then numbers of two. */
    private static String encode(int tag, int... numbers) {
        StringBuilder bytes = new StringBuilder().append((char) tag);
        for (int number : numbers) {
            bytes.append((char) (number >> 8)).append((char) (number & 0xff));
        }
        return bytes.toString();
    }

    private static int shortAt(String bytes, int at) {
        return bytes.charAt(at) << 8 | bytes.charAt(at + 1);
    }
}
