package dev.sunda.internal.agent;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Two edits that move no instruction, and so need to understand nothing of a class file but its constants. They work
 * on any version of the format that brings no new kind of constant.
 */
final class ClassFile {
    private static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7, METHOD = 10, INTERFACE_METHOD = 11,
            NAME_AND_TYPE = 12;
    private static final byte NOP = 0, INVOKESTATIC = (byte) 0xb8, INVOKEINTERFACE = (byte) 0xb9;
    private static final int MAGIC_AND_VERSION = 8;

    private final byte[] header;

    /** By index. The first is null, and so is the one after a long or a double. */
    private final List<Constant> constants = new ArrayList<>();

    private final byte[] rest;

    ClassFile(byte[] bytes) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        header = in.readNBytes(MAGIC_AND_VERSION);
        constants.add(null);
        for (int count = in.readUnsignedShort(); constants.size() < count; ) {
            int tag = in.readUnsignedByte();
            constants.add(tag == UTF8 ? new Constant(in.readUTF()) : new Constant(tag, null, in.readNBytes(size(tag))));
            if (tag == LONG || tag == DOUBLE) {
                constants.add(null);
            }
        }
        rest = in.readAllBytes();
    }

    /** Replaces a part of a name wherever it occurs. */
    void rename(String from, String to) {
        for (int index = 0; index < constants.size(); index++) {
            Constant constant = constants.get(index);
            if (constant != null && constant.tag == UTF8) {
                constants.set(index, new Constant(constant.text.replace(from, to)));
            }
        }
    }

    /**
     * Turns the only call of an interface's method into one of a static method of the same name in {@code target},
     * which takes the receiver first.
     *
     * @param slots those of the receiver and the arguments
     */
    void redirect(String owner, String name, String descriptor, int slots, String target) throws IOException {
        int method = indexOfInterfaceMethod(owner, name, descriptor);
        int call = onlyPlaceOf(new byte[] {INVOKEINTERFACE, (byte) (method >> 8), (byte) method, (byte) slots, 0});
        if (method == 0 || call < 0) {
            throw new IOException("it does not have exactly one call of ".concat(name));
        }
        String withReceiver = "(L".concat(owner).concat(";").concat(descriptor.substring(1));
        int added = add(METHOD, add(CLASS, add(target)), add(NAME_AND_TYPE, add(name), add(withReceiver)));
        System.arraycopy(new byte[] {INVOKESTATIC, (byte) (added >> 8), (byte) added, NOP, NOP}, 0, rest, call, 5);
    }

    byte[] toBytes() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.write(header);
        out.writeShort(constants.size());
        for (Constant constant : constants) {
            if (constant != null) {
                out.write(constant.tag);
                if (constant.tag == UTF8) out.writeUTF(constant.text);
                else out.write(constant.body);
            }
        }
        out.write(rest);
        return bytes.toByteArray();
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

    /** 0 if there is none. */
    private int indexOfInterfaceMethod(String owner, String name, String descriptor) {
        for (int index = 0; index < constants.size(); index++) {
            Constant method = constants.get(index);
            if (method != null
                    && method.tag == INTERFACE_METHOD
                    && part(part(method, 0), 0).text.equals(owner)
                    && part(part(method, 1), 0).text.equals(name)
                    && part(part(method, 1), 1).text.equals(descriptor)) {
                return index;
            }
        }
        return 0;
    }

    /** A method is among the constants because it is called, so bytes that occur only once are that call. */
    private int onlyPlaceOf(byte[] wanted) {
        int place = -1, count = 0;
        for (int at = 0; at <= rest.length - wanted.length; at++) {
            if (rest[at] == wanted[0] && Arrays.equals(rest, at, at + wanted.length, wanted, 0, wanted.length)) {
                place = at;
                count++;
            }
        }
        return count == 1 ? place : -1;
    }

    private Constant part(Constant whole, int position) {
        return constants.get((whole.body[2 * position] & 0xff) << 8 | whole.body[2 * position + 1] & 0xff);
    }

    private int add(String text) {
        constants.add(new Constant(text));
        return constants.size() - 1;
    }

    private int add(int tag, int... parts) {
        byte[] body = new byte[2 * parts.length];
        for (int position = 0; position < parts.length; position++) {
            body[2 * position] = (byte) (parts[position] >> 8);
            body[2 * position + 1] = (byte) parts[position];
        }
        constants.add(new Constant(tag, null, body));
        return constants.size() - 1;
    }

    private record Constant(int tag, String text, byte[] body) {
        Constant(String text) {
            this(UTF8, text, null);
        }
    }
}
