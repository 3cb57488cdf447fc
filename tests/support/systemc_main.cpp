// The SystemC library needs this symbol, though the program has a main of its own.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) { return 1; }
