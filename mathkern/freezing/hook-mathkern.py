from PyInstaller.utils.hooks import collect_data_files, collect_submodules

_COMMANDS = "mathkern.accuracy", "mathkern.cli", "mathkern.freezing", "mathkern.info", "mathkern.__"
_LEFT_OUT = *_COMMANDS, "mathkern.torch"  # or every application would carry PyTorch

hiddenimports = collect_submodules("mathkern", lambda name: not name.startswith(_LEFT_OUT))
hiddenimports += ["mathkern.coefficients"]
datas = collect_data_files("mathkern") + collect_data_files("mathkern.coefficients")
module_collection_mode = "pyz+py"  # the sources key the cache, and hold the ufuncs' docstrings
