package example.llm;

import static example.llm.BadInput.require;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads JSON into records, in which {@code hiddenSize} stands for {@code hidden_size}. What is absent is null. */
final class Json {
    private static final Gson GSON =
            new GsonBuilder().setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES).create();

    static <T> T read(Path file, Class<T> type) {
        require(Files.isRegularFile(file), "%s is missing", file);
        try {
            return parse(Files.readString(file), TypeToken.get(type), file);
        } catch (IOException e) {
            throw new BadInput("cannot read " + file + ": " + e);
        }
    }

    static <T> T parse(String text, TypeToken<T> type, Path source) {
        try {
            T value = GSON.fromJson(text, type);
            require(value != null, "%s is empty", source);
            return value;
        } catch (JsonParseException e) {
            throw new BadInput(source + " has bad JSON: " + e.getMessage().lines().findFirst().orElse(""));
        }
    }

    private Json() {}
}
