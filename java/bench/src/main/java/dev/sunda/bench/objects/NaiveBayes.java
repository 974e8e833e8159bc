package dev.sunda.bench.objects;

import dev.sunda.bench.jobs.Engine;
import dev.sunda.bench.jobs.Job;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Sorts messages into topics, by how often each topic has used each of their words. */
final class NaiveBayes implements Job {
    private static final int WORDS = 20_000;

    record Message(List<String> words) {}

    static final class Topic {
        final Map<String, Integer> counts = new HashMap<>();
        int total;

        void learn(String word) {
            counts.merge(word, 1, Integer::sum);
            total++;
        }

        double logLikelihood(Message message) {
            double sum = 0;
            for (String word : message.words()) sum += Math.log((counts.getOrDefault(word, 0) + 1.0) / (total + WORDS));
            return sum;
        }
    }

    private final Random random = new Random(23);
    private final List<String> vocabulary =
            Stream.generate(() -> Integer.toString(random.nextInt(1 << 30), 36)).limit(WORDS).toList();
    private final Topic[] topics = Stream.generate(Topic::new).limit(6).toArray(Topic[]::new);
    private final List<Message> messages = new ArrayList<>();

    NaiveBayes() {
        for (int t = 0; t < topics.length; t++) {
            for (int k = 0; k < 30_000; k++) topics[t].learn(wordOn(t));
        }
        for (int k = 0; k < 10_000; k++) {
            int topic = random.nextInt(topics.length);
            messages.add(new Message(Stream.generate(() -> wordOn(topic)).limit(random.nextInt(20, 80)).toList()));
        }
    }

    /** A few words are common and most are rare. One word in four belongs to the topic. */
    private String wordOn(int topic) {
        int rank = (int) Math.pow(WORDS, random.nextDouble());
        return vocabulary.get((rank + (random.nextInt(4) == 0 ? 1000 * topic : 0)) % WORDS);
    }

    @Override
    public Object run(Engine engine) {
        int[] labels = new int[messages.size()];
        engine.forEach(labels.length, i -> {
            double best = Double.NEGATIVE_INFINITY;
            for (int t = 0; t < topics.length; t++) {
                double score = topics[t].logLikelihood(messages.get(i));
                if (score > best) {
                    best = score;
                    labels[i] = t;
                }
            }
        });
        return labels;
    }
}
