"""Lookup of the outlet and lean of a host."""

from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from publicsuffixlist import PublicSuffixList

from stancemap.config.outlets import Outlets
from stancemap.outlets.poles import Poles
from stancemap.outlets.ratings import (
    BUILT_IN_TABLE,
    DATA_DIRECTORY,
    Ratings,
    parse_host,
    read_ratings,
)


class Outlet(NamedTuple):
    """A news site. `listed` is true if a table has it, `public` if the built-in one does."""

    domain: str
    name: str
    lean: float | None
    listed: bool
    public: bool
    is_blog: bool
    """Whether it is a subdomain of a blog hosting service."""


class OutletRegistry:
    """The outlets of a study.

    A user's table replaces the built-in leans. Short domains, and the list of what is not news,
    still apply.
    """

    def __init__(self, settings: Outlets) -> None:
        built_in = _load_built_in_ratings(settings.poles)
        ratings = read_ratings(Path(settings.table), settings.poles) if settings.table else built_in
        self.poles = ratings.poles

        kinds = pd.read_csv(DATA_DIRECTORY / "outlets-not-news.csv").set_index("domain")["kind"]
        self._included = set(_normalize_domains(settings.include))
        self._excluded = set(_normalize_domains(settings.exclude))
        self._hosts = set(kinds.index[kinds == "host"]) - self._included
        self._not_news = set(kinds.index[kinds != "host"])

        all_rows = pd.concat([built_in.rows, ratings.rows])
        self._canonical_domains: dict[str, str] = {
            alias: domain
            for domain, aliases in zip(all_rows["domain"], all_rows["aliases"], strict=True)
            for alias in aliases
        }
        self._public = set(built_in.rows["domain"])
        named = all_rows[all_rows["name"] != ""]
        self._names = dict(zip(named["domain"], named["name"], strict=True))

        news = ratings.rows[ratings.rows["domain"].map(self._is_news)]
        self.excluded_count = ratings.rows["domain"].nunique() - news["domain"].nunique()
        rows = news.assign(main=news["domain"].map(self._resolve_alias))
        self._listed = set(rows["main"]) | self._included
        # A domain with several ratings gets the mean of those with the highest specificity.
        rows = rows.dropna(subset="lean")
        specificity = rows["is_whole_site"] * 2 + (rows["main"] == rows["domain"])
        rows = rows[specificity == specificity.groupby(rows["main"]).transform("max")]
        self.leans: dict[str, float] = {
            str(domain): lean for domain, lean in rows.groupby("main")["lean"].mean().items()
        }

    def get_outlet(self, url: str) -> Outlet | None:
        """Return the outlet of `url` (a URL or host), or None if it is not a news site."""
        host = parse_host(url)
        if host is None or not self._is_news(host):
            return None
        host = self._resolve_alias(host)
        listed = _find_longest_suffix(host, self._public) or _find_longest_suffix(
            host, self._listed
        )
        domain = listed or self._get_registered_domain(host)
        if domain is None or not self._is_news(domain):
            return None
        lean = self.leans.get(_find_longest_suffix(host, self.leans) or "")
        name = self._names.get(domain, domain)
        is_blog = _find_longest_suffix(domain, self._hosts) is not None
        return Outlet(domain, name, lean, listed is not None, domain in self._public, is_blog)

    def _is_news(self, host: str) -> bool:
        if host in self._hosts or _find_longest_suffix(host, self._excluded):
            return False
        return bool(_find_longest_suffix(host, self._included)) or not _find_longest_suffix(
            host, self._not_news
        )

    def _resolve_alias(self, host: str) -> str:
        return self._canonical_domains.get(
            _find_longest_suffix(host, self._canonical_domains) or "", host
        )

    def _get_registered_domain(self, host: str) -> str | None:
        """Return the registered domain of `host`, or its subdomain on a blog hosting service."""
        if service := _find_longest_suffix(host, self._hosts):
            return ".".join(host.split(".")[-service.count(".") - 2 :])
        site: str | None = _load_public_suffixes().privatesuffix(host)
        return None if host.rpartition(".")[2].isdigit() else site


@cache
def _load_built_in_ratings(poles: Poles | None) -> Ratings:
    return read_ratings(BUILT_IN_TABLE, poles)


@cache
def _load_public_suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def _find_longest_suffix(host: str, domains: Container[str]) -> str | None:
    """Return the longest of `domains` that equals `host` or is a parent domain of it."""
    while host and host not in domains:
        host = host.partition(".")[2]
    return host or None


def _normalize_domains(urls: Iterable[str]) -> list[str]:
    return [parse_host(url) or url.strip(". ").lower() for url in urls]
