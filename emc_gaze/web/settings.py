"""Where the page is served, and to whom."""

from dataclasses import dataclass
from ipaddress import ip_address

from emc_gaze.errors import SettingsError
from emc_gaze.estimation import open_model
from emc_gaze.settings import check_settings, setting

MIN_TOKEN_LENGTH = 16


@dataclass(frozen=True, kw_only=True)
class WebSettings:
    web_host: str = setting("127.0.0.1", "web", "IP address to listen on. Any but a loopback one needs web_token.")
    web_port: int = setting(8765, "web", "Port of the page. 0 takes a free one.", within=(0, 65535))
    web_token: str = setting("", "web", "A secret that visitors give once, as /?token=...")
    web_preview: str = setting(
        "auto",
        "web",
        "Whether the page shows the camera's picture. auto: not with a model that reads landmarks alone.",
        among=("auto", "always", "never"),
    )

    def __post_init__(self) -> None:
        if not isinstance(self.web_token, str):  # The general check would quote it.
            raise SettingsError("web_token must be text. Put it in quotes.")
        check_settings(self)
        try:
            loopback = ip_address(self.web_host).is_loopback
        except ValueError as error:
            raise SettingsError(f"web_host must be an IP address such as 127.0.0.1, not {self.web_host!r}.") from error
        if (self.web_token or not loopback) and len(self.web_token) < MIN_TOKEN_LENGTH:
            raise SettingsError(
                f"The page shows the camera, so on {self.web_host} it needs a web_token of at least "
                f"{MIN_TOKEN_LENGTH} characters. `openssl rand -hex 16` makes one."
            )

    def shows_preview(self, model: str) -> bool:
        return self.web_preview == "always" or (self.web_preview == "auto" and open_model(model).reads_pixels)
