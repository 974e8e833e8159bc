package dev.sunda.internal.loader;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.jar.JarEntry;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/**
 * The user's own folder of extracted libraries, which saves unpacking 50 MB at each start. Nothing in it is used unless
 * no other user could have put it there, and it matches the jar's copy. Any number of JVMs may share it.
 */
final class LibraryCache {
    private static final int FILES_KEPT = 3;

    /** A part that nobody has written for this long was left by a JVM that was killed. */
    private static final long STALE_MILLIS = 3_600_000;

    /** Returns the extracted library, or throws if the cache cannot be used. */
    static Path find(URL bundled) throws IOException {
        if (!(NativeLibrary.connect(bundled) instanceof JarURLConnection connection)) {
            throw new IOException("the library is not in a jar");
        }
        try (InputStream content = connection.getInputStream()) {
            return find(connection.getJarEntry(), content);
        }
    }

    private static Path find(JarEntry entry, InputStream content) throws IOException {
        Path folder = CacheFolder.open();
        Path library = folder.resolve("libsunda-" + Long.toHexString(entry.getCrc()) + ".so");
        if (Files.exists(library, LinkOption.NOFOLLOW_LINKS) && !matches(library, entry)) {
            Files.deleteIfExists(library);
        }
        if (!library.toFile().setLastModified(System.currentTimeMillis())) {
            extract(content, library);
            prune(folder);
        }
        return library;
    }

    /** A crash or a full disk may have cut it short. */
    private static boolean matches(Path library, JarEntry entry) throws IOException {
        try (var file = new CheckedInputStream(new FileInputStream(library.toFile()), new CRC32())) {
            long size = file.transferTo(OutputStream.nullOutputStream());
            return size == entry.getSize() && file.getChecksum().getValue() == entry.getCrc();
        }
    }

    private static void extract(InputStream content, Path library) throws IOException {
        // There, a file that one host deletes vanishes from under the JVMs of the others.
        if (Files.getFileStore(library.getParent()).type().startsWith("nfs")) {
            throw new IOException("the cache is on NFS");
        }
        Path part = Files.createTempFile(library.getParent(), "part", null);
        // The JVM may exit while a daemon thread is here.
        part.toFile().deleteOnExit();
        try {
            try (OutputStream out = Files.newOutputStream(part)) {
                content.transferTo(out);
            }
            Files.createLink(library, part);
        } catch (FileAlreadyExistsException anotherJvmWasFirst) {
            // Its copy is as good.
        } finally {
            Files.deleteIfExists(part);
        }
    }

    /** Keeps the libraries that were used last, and the parts that other JVMs may be writing. */
    private static void prune(Path folder) {
        Map<File, Long> ages = new HashMap<>();
        for (File file : Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
            long age = System.currentTimeMillis() - file.lastModified();
            if (file.getName().startsWith("libsunda-")) {
                ages.put(file, age);
            } else if (file.getName().startsWith("part") && age > STALE_MILLIS) {
                file.delete();
            }
        }
        ages.keySet().stream().sorted(Comparator.comparing(ages::get)).skip(FILES_KEPT).forEach(File::delete);
    }

    private LibraryCache() {}
}
