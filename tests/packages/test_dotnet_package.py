"""The .NET parts that the `dotnet` suite leaves out."""

import os
import subprocess

from outside import ROOT, VERSION, code

LIBRARY = ROOT / "bindings/dotnet/Cubind/Cubind.csproj"


def dotnet(*arguments, cwd=None):
    result = subprocess.run(["dotnet", *arguments], cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_nuget_package_has_the_projects_version():
    assert dotnet("msbuild", LIBRARY, "-getProperty:PackageVersion").strip() == VERSION


def test_the_example_for_managedcuda_users_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("CUBIND_DEVICE", os.environ.get("CUBIND_DEVICE", "host"))
    (tmp_path / "Program.cs").write_text(code("docs/guide/migrating.md", "csharp"))
    (tmp_path / "App.csproj").write_text(f"""
        <Project Sdk="Microsoft.NET.Sdk">
          <PropertyGroup>
            <OutputType>Exe</OutputType>
            <TargetFramework>net10.0</TargetFramework>
            <ImplicitUsings>enable</ImplicitUsings>
            <InvariantGlobalization>true</InvariantGlobalization>
            <DisableTransitiveFrameworkReferenceDownloads>true</DisableTransitiveFrameworkReferenceDownloads>
            <UseAppHost>false</UseAppHost>
            <NuGetAudit>false</NuGetAudit>
          </PropertyGroup>
          <ItemGroup><ProjectReference Include="{LIBRARY}" /></ItemGroup>
        </Project>""")
    dotnet("build", "--configuration", "Release", "--disable-build-servers", cwd=tmp_path)
    assert dotnet("bin/Release/net10.0/App.dll", cwd=tmp_path) == "3 5 7\n"
