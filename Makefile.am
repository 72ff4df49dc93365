# One non-recursive build. Each folder lists its own files in a local.am.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE $(ASSERTIONS) -I$(top_srcdir) -I$(top_srcdir)/abi $(FFI_CFLAGS) $(XXHASH_CFLAGS) $(CAPSTONE_CFLAGS) \
	$(NETTLE_CFLAGS)
# No contraction: folding and the interpreters must round each float operation as compiled code does.
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR) -fvisibility=hidden -ffp-contract=off

# Libtool can neither link for nor install to a path with spaces. So programs and libraries are built as noinst,
# and automake copies the finished files as SCRIPTS and DATA. Any -rpath makes a library a shared one.
shared_library_flags = -rpath /
bin_SCRIPTS =
noinst_PROGRAMS =
check_PROGRAMS =
noinst_LTLIBRARIES = libcore.la
check_LTLIBRARIES =
dist_man_MANS =
TESTS =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE docs README.md m4/README

# The core and every target: linked into the plugin, the tools and the C tests.
libcore_la_SOURCES = core/compile.c core/compile.h
libcore_la_LIBADD = $(FFI_LIBS) -lm

include abi/local.am
include core/ir/local.am
include core/text/local.am
include core/eval/local.am
include core/builder/local.am
include core/opt/local.am
include core/vectorise/local.am
include core/target/local.am
include core/lower/local.am
include core/lower/split/local.am
include core/lower/vector/local.am
include core/select/local.am
include core/regalloc/local.am
include core/encode/local.am
include core/stencil/local.am
include core/code/local.am
include core/publish/local.am
include targets/local.am
include plugin/local.am
include plugin/cache/local.am
include tools/local.am
include tests/local.am
include tests/backend/local.am
include ci/local.am
include examples/local.am
include hosts/lua/local.am
include hosts/php/local.am
include hosts/wasm/local.am
include launcher/local.am

# EXTRA_DIST names whole folders, in which a build inside the source leaves its products.
dist-hook:
	find "$(distdir)" -type d \( -name .deps -o -name .libs -o -name __pycache__ \) -prune -exec rm -rf {} +
	find "$(distdir)" -type f \( -name '*.o' -o -name '*.l[oa]' -o -name '*.log' -o -name '*.trs' -o -name .dirstamp \) \
		-exec rm -f {} +
	cd "$(distdir)" && rm -f $(noinst_PROGRAMS) $(check_PROGRAMS) $(EXTRA_PROGRAMS) $(example_programs)
