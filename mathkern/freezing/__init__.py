"""What PyInstaller must know, since the package imports most of its modules by name."""


def hook_folders() -> list[str]:
    return list(__path__)
