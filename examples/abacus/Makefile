# Builds against an installed Graft: PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make
CFLAGS ?= -O2 -Wall -Wextra

abacus: interpreter.c assembler.c adapter.c abacus.h
	$(CC) $(CFLAGS) $(shell pkg-config --cflags graft) -o $@ $(filter %.c,$^) $(shell pkg-config --libs graft)
