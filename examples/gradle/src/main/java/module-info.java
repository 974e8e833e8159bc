module example {
    requires dev.sunda;
}
