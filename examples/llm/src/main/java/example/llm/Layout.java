package example.llm;

/** How a matrix lies in its array. It decides the order of a product's sums, and so their last bits. */
enum Layout {
    /** Row after row, as in the file. A GPU's threads share a row, and so read neighbouring weights. */
    ROWS,
    /** Panels of rows, each stored column after column. A CPU's lanes take a row each, and read neighbours too. */
    PANELS;

    static Layout suiting(String device) {
        return device.regionMatches(true, 0, "ptx", 0, 3) ? ROWS : PANELS;
    }
}
