import zipfile

from installer.archives import removal_commands, write_zip


def test_the_zip_and_the_uninstaller_name_the_same_files_and_no_folder_goes_whole(tmp_path):
    folder = tmp_path / "Qualipred"
    (folder / "Lib" / "a$b").mkdir(parents=True)
    for name in ("python.exe", "Lib/os.py", "Lib/a$b/c.py"):
        (folder / name).write_bytes(name.encode())
    assert removal_commands(folder).splitlines() == [
        r'Delete "$INSTDIR\python.exe"',
        r'Delete "$INSTDIR\Lib\os.py"',
        r'Delete "$INSTDIR\Lib\a$$b\c.py"',
        r'RMDir "$INSTDIR\Lib\a$$b"',
        r'RMDir "$INSTDIR\Lib"',
    ]
    write_zip(folder, tmp_path / "portable.zip")
    with zipfile.ZipFile(tmp_path / "portable.zip") as archive:
        assert archive.read("Qualipred/Lib/a$b/c.py") == b"Lib/a$b/c.py"
