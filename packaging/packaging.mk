# `make install`, with PREFIX and DESTDIR; `make dist`, a tarball of the last commit; `make deb`.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*REPRISE_VERSION "\(.*\)"/\1/p' cli/cli.h)
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: install dist deb

$(BUILD)/reprise.1: packaging/manual $(BUILD)/reprise
	$^ >$@

install: $(BUILD)/reprise $(BUILD)/reprise.1
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(BUILD)/reprise
	install -D -m 644 -t "$(SHARE)/man/man1" $(BUILD)/reprise.1
	install -D -m 644 packaging/completion.bash "$(SHARE)/bash-completion/completions/reprise"
	install -D -m 644 -t "$(SHARE)/doc/reprise" README.md CHANGELOG.md
	install -D -m 644 -t "$(SHARE)/doc/reprise/docs" docs/*.md

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=reprise-$(VERSION)/ -o $(BUILD)/reprise-$(VERSION).tar.gz HEAD

deb: $(BUILD)/reprise $(BUILD)/reprise.1
	rm -rf $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/reprise
	packaging/deb $(BUILD) $(VERSION)
