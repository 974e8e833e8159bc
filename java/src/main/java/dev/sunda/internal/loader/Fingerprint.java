package dev.sunda.internal.loader;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/**
 * Tells whether an installed library was built from the same sources as the jar's own. The two halves know each other's
 * layouts, so another release's library could crash the JVM.
 */
final class Fingerprint {
    private static final String NOTE = "Sunda: \0";
    private static final int FIRST_PAGE = 4096;

    /** Throws if the library that is loaded differs from this one. */
    static void check(URL bundled) throws IOException {
        try (InputStream library = NativeLibrary.connect(bundled).getInputStream()) {
            String page = new String(library.readNBytes(FIRST_PAGE), StandardCharsets.ISO_8859_1);
            if (!page.contains(NOTE + loaded())) {
                throw new IOException("the libsunda.so on java.library.path is not of this jar's release;"
                        + " remove it, or replace it with the one in the jar");
            }
        }
    }

    private static String loaded() {
        try {
            return HexFormat.of().toHexDigits(ofLoadedLibrary());
        } catch (UnsatisfiedLinkError notSundas) {
            return "none";
        }
    }

    private static native long ofLoadedLibrary();

    private Fingerprint() {}
}
