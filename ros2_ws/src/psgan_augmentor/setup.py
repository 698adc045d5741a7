from glob import glob

from setuptools import find_packages, setup

NAME = "psgan_augmentor"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={f"{NAME}.models": ["*.safetensors", "*.md"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.py")),
    ],
    entry_points={
        "console_scripts": ["augmentor_node = psgan_augmentor.ros.node:main", "psgan = psgan_augmentor.cli:main"]
    },
)
