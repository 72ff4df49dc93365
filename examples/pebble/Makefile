# Builds against an installed Graft: PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make
CFLAGS ?= -O2 -Wall -Wextra

pebble: interpreter.c assembler.c heap.c adapter.c pebble.h
	$(CC) $(CFLAGS) $(shell pkg-config --cflags graft) -o $@ $(filter %.c,$^) $(shell pkg-config --libs graft)
