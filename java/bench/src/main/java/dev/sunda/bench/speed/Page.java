package dev.sunda.bench.speed;

/** A Markdown page in which text between {@code <!-- begin NAME -->} and {@code <!-- end NAME -->} is generated. */
record Page(String text) {
    Page with(String name, String generated) {
        String begin = "<!-- begin " + name + " -->\n", end = "<!-- end " + name + " -->";
        int from = text.indexOf(begin), to = text.indexOf(end);
        if (from < 0 || to < from) {
            throw new IllegalArgumentException("the page lacks " + begin.strip() + " followed by " + end);
        }
        return new Page(text.substring(0, from) + begin + "\n" + generated + "\n" + text.substring(to));
    }
}
